# What find_package(ingot) reads. It gives ingot::ingot, and with `COMPONENTS mpi` also ingot::mpi.

include(${CMAKE_CURRENT_LIST_DIR}/ingotTargets.cmake)

if(mpi IN_LIST ingot_FIND_COMPONENTS AND EXISTS ${CMAKE_CURRENT_LIST_DIR}/ingotMpiTargets.cmake)
  if(NOT DEFINED MPI_CXX_SKIP_MPICXX)
    set(MPI_CXX_SKIP_MPICXX ON CACHE BOOL "Leave out MPI's obsolete C++ bindings")
  endif()
  find_package(MPI QUIET COMPONENTS CXX)
  if(MPI_CXX_FOUND)
    include(${CMAKE_CURRENT_LIST_DIR}/ingotMpiTargets.cmake)
    set(ingot_mpi_FOUND TRUE)
  endif()
endif()

foreach(ingot_component IN LISTS ingot_FIND_COMPONENTS)
  if(ingot_FIND_REQUIRED_${ingot_component} AND NOT ingot_${ingot_component}_FOUND)
    set(ingot_FOUND FALSE)
    set(ingot_NOT_FOUND_MESSAGE "There is no component '${ingot_component}'. The only one is mpi, \
which needs Open MPI and an Ingot built with INGOT_WITH_MPI.")
  endif()
endforeach()
