# How Ingot's own targets are compiled. None of it reaches a program that links Ingot.

option(INGOT_STRICT "Treat compiler warnings as errors" OFF)

# The library finds its modules in ingot/ beside itself, in the build tree as when installed.
set(INGOT_LIBRARY_DIR ${PROJECT_BINARY_DIR}/lib)
if(CMAKE_CONFIGURATION_TYPES)
  string(APPEND INGOT_LIBRARY_DIR /$<CONFIG>)
endif()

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

# Makes the target ingot_<name> of the current folder's sources: ingot/<name>.so beside the library,
# which loads it on first need.
function(ingot_add_module name)
  ingot_sources(sources .)
  add_library(ingot_${name} MODULE ${sources})
  ingot_configure(ingot_${name})
  ingot_export_only(ingot_${name} module.map)
  target_link_options(ingot_${name} PRIVATE LINKER:--no-undefined)
  set_target_properties(ingot_${name} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON
    PREFIX "" DEBUG_POSTFIX "" OUTPUT_NAME ${name}
    LIBRARY_OUTPUT_DIRECTORY ${INGOT_LIBRARY_DIR}/ingot)
  install(TARGETS ingot_${name} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/ingot)
  add_dependencies(ingot_modules ingot_${name})
endfunction()
add_custom_target(ingot_modules)

# Exports only the symbols that the version script in this folder matches.
function(ingot_export_only target script)
  set(path ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/${script})
  target_link_options(${target} PRIVATE LINKER:--version-script=${path})
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS ${path})
endfunction()

# Defines INGOT_WITH_<component> as 0 or 1 in the given sources. No other file sees the switch, so
# all configurations share the other objects through ccache.
function(ingot_pass_switch component)
  set_property(SOURCE ${ARGN} APPEND PROPERTY
    COMPILE_DEFINITIONS INGOT_WITH_${component}=$<BOOL:${INGOT_WITH_${component}}>)
  set_property(SOURCE ${ARGN} PROPERTY SKIP_PRECOMPILE_HEADERS ON)
endfunction()

# The headers that nearly every file includes. Targets precompile them.
set(INGOT_COMMON_HEADERS
  <algorithm> <array> <atomic> <bit> <chrono> <cmath> <complex> <cstring> <functional> <limits>
  <map> <memory> <mutex> <numeric> <optional> <span> <stdexcept> <string> <string_view>
  <unordered_map> <utility> <vector> <fmt/core.h>)
