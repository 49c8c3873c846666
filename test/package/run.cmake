# What the package tests share: an empty scratch folder, and commands that must succeed.

file(REMOVE_RECURSE ${SCRATCH})

# Runs a command, and fails unless it exits with 0 and its output matches `pattern`.
function(run pattern)
  execute_process(COMMAND ${ARGN}
    RESULT_VARIABLE status OUTPUT_VARIABLE output ERROR_VARIABLE output)
  if(NOT status EQUAL 0 OR NOT output MATCHES "${pattern}")
    message(FATAL_ERROR "${ARGN}\nexpected status 0 and '${pattern}', got ${status} and:\n${output}")
  endif()
endfunction()
