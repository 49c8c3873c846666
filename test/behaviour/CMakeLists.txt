# One program that uses only the public interface. Each file holds one suite of the same name, and
# CTest runs each suite on each executor, as `llvm.sums`.

ingot_sources(sources .)
ingot_filter_formats(sources)
add_executable(ingot_behaviour ${sources})
ingot_configure_test(ingot_behaviour)
target_link_libraries(ingot_behaviour PRIVATE ingot_test_support)
target_precompile_headers(ingot_behaviour PRIVATE ${PROJECT_SOURCE_DIR}/test/support/test.hpp)
set_source_files_properties(main.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON)

set(executors interpreter auto)
if(INGOT_WITH_ASMJIT)
  list(APPEND executors asmjit)
endif()
foreach(module llvm opencl)
  if(TARGET ingot_${module})
    list(APPEND executors ${module})
  endif()
endforeach()

# `auto` only chooses among the others, so it runs the suites in which a choice can go wrong.
set(auto_suites calling_thread compiled concurrency control laziness orders processes replayed_loops
  replays streaming time_tiles)

# What the thread sanitizer runs: suites that call from several threads, or give workers every pattern.
set(threaded_tests "^auto\\.(control|orders|streaming|time_tiles)$|^interpreter\\.(groups|rows|transform_plans)$|\\.(concurrency|compiled|replays)$")

list(TRANSFORM sources REPLACE ".*/(.*)\\.cpp" "\\1" OUTPUT_VARIABLE suites)
list(REMOVE_ITEM suites main)
foreach(executor ${executors})
  if(executor STREQUAL opencl)
    set(choice INGOT_DEVICE=opencl INGOT_EXECUTOR=auto)
  else()
    set(choice INGOT_DEVICE=cpu INGOT_EXECUTOR=${executor})
  endif()
  foreach(suite ${suites})
    if(executor STREQUAL auto AND NOT suite IN_LIST auto_suites)
      continue()
    endif()
    if(suite MATCHES "opencl" AND NOT executor STREQUAL opencl)
      continue()
    endif()
    # Only the CPU tiles across time.
    if(suite MATCHES "time_tiles|large_grids" AND executor STREQUAL opencl)
      continue()
    endif()
    set(filter --run_test=${suite})
    if(executor STREQUAL interpreter)
      list(APPEND filter --run_test=!@long)
    elseif(executor STREQUAL opencl)
      list(APPEND filter --run_test=!@long_on_opencl)
    endif()
    # The suite about devices meets PoCL as users do.
    set(environment ${choice} ${INGOT_TEST_ENVIRONMENT})
    if(NOT suite STREQUAL opencl_devices)
      list(APPEND environment ${INGOT_FEW_BUILTINS})
    endif()
    if(suite STREQUAL time_tiles)
      list(APPEND environment INGOT_TILE_BYTES=16K)
    endif()
    add_test(NAME ${executor}.${suite} COMMAND ingot_behaviour ${filter})
    set_tests_properties(${executor}.${suite} PROPERTIES
      ENVIRONMENT "${environment}" LABELS ${executor} TIMEOUT 900)
    if(${executor}.${suite} MATCHES ${threaded_tests})
      set_property(TEST ${executor}.${suite} APPEND PROPERTY LABELS threads)
    elseif(suite MATCHES "^large_(stored|opencl)")
      set_property(TEST ${executor}.${suite} APPEND PROPERTY LABELS unsanitized)
    endif()
    # This suite's cases are skipped together, and the test with them.
    if(suite STREQUAL large_opencl)
      set_tests_properties(${executor}.${suite} PROPERTIES
        SKIP_REGULAR_EXPRESSION "skipped large_opencl/")
    endif()
    # The slowest start first, so that no core idles at the end.
    if(executor STREQUAL opencl OR suite MATCHES "^large")
      set_tests_properties(${executor}.${suite} PROPERTIES COST 30)
    endif()
    # Suites named large_* hold gigabytes, and so run one at a time.
    if(suite MATCHES "^large")
      set_tests_properties(${executor}.${suite} PROPERTIES RESOURCE_LOCK memory)
    endif()
  endforeach()
endforeach()

# Cases labelled `long` take the interpreter minutes, so it runs them only under `ctest -C Long`.
add_test(NAME interpreter.long COMMAND ingot_behaviour --run_test=@long CONFIGURATIONS Long)
set_tests_properties(interpreter.long PROPERTIES LABELS interpreter RESOURCE_LOCK memory
  ENVIRONMENT "INGOT_DEVICE=cpu;INGOT_EXECUTOR=interpreter;${INGOT_TEST_ENVIRONMENT}")

if(TARGET ingot_opencl)
  add_test(NAME opencl.long COMMAND ingot_behaviour --run_test=@long_on_opencl CONFIGURATIONS Long)
  set_tests_properties(opencl.long PROPERTIES LABELS opencl RESOURCE_LOCK memory
    ENVIRONMENT "INGOT_DEVICE=opencl;INGOT_EXECUTOR=auto;${INGOT_TEST_ENVIRONMENT}")

  # Oclgrind reports what it finds, and leaves the exit status alone.
  set(checks --data-races --uniform-writes --check-api)
  add_test(NAME opencl.oclgrind COMMAND oclgrind ${checks}
    $<TARGET_FILE:ingot_behaviour> --run_test=oclgrind,oclgrind_forms,oclgrind_products,oclgrind_loops
    --run_test=oclgrind_scans,oclgrind_indexed,oclgrind_sorts,oclgrind_transforms)
  add_test(NAME opencl.oclgrind_small COMMAND oclgrind ${checks} --local-mem-size 4096 --max-wgsize 32
    $<TARGET_FILE:ingot_behaviour> --run_test=oclgrind_forms,oclgrind_products,oclgrind_loops
    --run_test=oclgrind_scans,oclgrind_indexed,oclgrind_sorts,oclgrind_transforms)
  set_tests_properties(opencl.oclgrind opencl.oclgrind_small PROPERTIES
    ENVIRONMENT "INGOT_DEVICE=opencl;${INGOT_TEST_ENVIRONMENT}"
    LABELS opencl TIMEOUT 900
    FAIL_REGULAR_EXPRESSION "Invalid|data race|divergence|Kernel: |Oclgrind - |OCLGRIND FATAL")
endif()
