# How Ingot's own targets are compiled. None of it reaches a program that links Ingot.

option(INGOT_STRICT "Treat compiler warnings as errors" OFF)

# The library finds its modules in ingot/ beside itself, in the build tree as when installed.
set(INGOT_LIBRARY_DIR ${PROJECT_BINARY_DIR}/lib)

function(ingot_configure target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
  set_target_properties(${target} PROPERTIES
    CXX_EXTENSIONS OFF POSITION_INDEPENDENT_CODE ON
    CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wconversion -Wshadow -Wno-missing-field-initializers
    $<$<BOOL:${INGOT_STRICT}>:-Werror>
    # These follow a parent project's flags, and so override its -ffast-math.
    -fno-fast-math -ffp-contract=off -fno-math-errno -fno-trapping-math)
endfunction()

# Sets `variable` to the .cpp files in the given folders.
function(ingot_sources variable)
  list(TRANSFORM ARGN APPEND /*.cpp OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()
