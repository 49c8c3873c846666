# CPack runs this on the staged tree. The package only recommends what the file formats need, while
# CPack's own use of dpkg-shlibdeps would make it depend on that.

set(staged ${CPACK_TEMPORARY_DIRECTORY})
file(GLOB_RECURSE library ${staged}/*/libingot.so)
cmake_path(GET library PARENT_PATH folder)
file(GLOB required ${folder}/libingot*.so ${folder}/ingot/*)
set(formats ${required})
set(pattern "/ingot/(hdf5|npz|safetensors|zarr)[^/]*$")
list(FILTER formats INCLUDE REGEX ${pattern})
list(FILTER required EXCLUDE REGEX ${pattern})

set(scratch ${CPACK_TOPLEVEL_DIRECTORY}/dependencies)
file(WRITE ${scratch}/debian/control "")
execute_process(
  COMMAND dpkg-shlibdeps -O --ignore-missing-info -l${folder}
    -dDepends ${required} -dRecommends ${formats}
  WORKING_DIRECTORY ${scratch} OUTPUT_VARIABLE fields ERROR_QUIET COMMAND_ERROR_IS_FATAL ANY)
foreach(field Depends Recommends)
  string(TOUPPER ${field} name)
  if(fields MATCHES "shlibs:${field}=([^\n]*)")
    set(CPACK_DEBIAN_PACKAGE_${name} "${CMAKE_MATCH_1}")
  endif()
endforeach()
