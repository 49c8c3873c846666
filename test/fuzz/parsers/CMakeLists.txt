# libFuzzer targets, for the preset `libfuzzer`. Each compiles only the sources that it reaches, and
# the linker drops the functions in them that would need more.

function(add_parser_fuzzer name)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/ OUTPUT_VARIABLE parser)
  add_executable(fuzz_${name} harness.cpp ${name}.cpp ${parser})
  ingot_configure(fuzz_${name})
  # Only the parser's own branches guide the search.
  set_source_files_properties(${parser} PROPERTIES COMPILE_OPTIONS -fsanitize=fuzzer-no-link)
  target_compile_options(fuzz_${name} PRIVATE -ffunction-sections)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer LINKER:--gc-sections,-z,start-stop-gc)
  target_link_libraries(fuzz_${name} PRIVATE fmt::fmt)
endfunction()

add_parser_fuzzer(npy_header runtime/io/npy_header.cpp runtime/io/file.cpp
  runtime/graph/reject.cpp runtime/graph/strided.cpp runtime/ops/shape.cpp)
set(zarr metadata json types shard_index checksum)
list(TRANSFORM zarr REPLACE ".+" "runtime/io/modules/zarr/\\0.cpp")
add_parser_fuzzer(zarr_metadata ${zarr})
add_parser_fuzzer(cache_entry jit/cache/disk_cache.cpp jit/cache/fingerprint.cpp
  jit/support/diagnostics.cpp jit/support/settings.cpp jit/support/fork_safe_mutex.cpp
  jit/support/machine_memory.cpp)
add_parser_fuzzer(archive_directory runtime/io/modules/safetensors/header.cpp
  runtime/io/modules/npz/directory.cpp runtime/io/modules/npz/module.cpp
  runtime/io/npz/zip_records.cpp)
target_link_libraries(fuzz_archive_directory PRIVATE zip deflate z)
add_parser_fuzzer(hdf5_filters runtime/io/modules/hdf5/filters.cpp)
target_link_libraries(fuzz_hdf5_filters PRIVATE deflate z)
