# Common mistakes, which must not compile, and what the compiler's first lines say of each.

set(compilers ${CMAKE_CXX_COMPILER})
find_program(INGOT_CLANG clang++-19)
if(INGOT_CLANG)
  list(APPEND compilers ${INGOT_CLANG})
endif()
add_test(NAME mistakes COMMAND /usr/bin/python3 ${CMAKE_CURRENT_SOURCE_DIR}/check.py
  ${PROJECT_SOURCE_DIR}/include ${compilers})
set_tests_properties(mistakes PROPERTIES LABELS unsanitized)
