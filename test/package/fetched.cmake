# Builds Ingot again with Clang, from a git URL, inside a project that uses -march=native,
# -ffast-math and a folder for each configuration. Its bits must not move, and it must find its modules.

include(${CMAKE_CURRENT_LIST_DIR}/run.cmake)

set(origin ${SCRATCH}/origin)
foreach(part CMakeLists.txt LICENSE cmake include jit runtime)
  file(COPY ${INGOT_SOURCE}/${part} DESTINATION ${origin})
endforeach()
file(COPY ${INGOT_SOURCE}/test/golden DESTINATION ${origin}/test)
set(git git -C ${origin} -c user.name=Ingot -c user.email=ingot@localhost -c commit.gpgsign=false)
run("Initialized" ${git} init --initial-branch=main)
run("^$" ${git} add --all)
run("files changed" ${git} commit --message=Sources)

# Clang warns of a function that libstdc++ 12 deprecates and calls itself.
set(build ${SCRATCH}/build)
run("Clang.*Generating done" ${CMAKE_COMMAND} -S ${CMAKE_CURRENT_LIST_DIR}/parent -B ${build}
  "-GNinja Multi-Config" -DCMAKE_CONFIGURATION_TYPES=Debug -DCMAKE_CXX_FLAGS_DEBUG=
  -DCMAKE_CXX_COMPILER=clang++-19 -DINGOT_STRICT=ON
  -DCMAKE_CXX_FLAGS=-Wno-deprecated-declarations -DINGOT_URL=file://${origin})
run("Linking" ${CMAKE_COMMAND} --build ${build} --parallel 2)
run("Total Tests: 0" ${CMAKE_CTEST_COMMAND} --test-dir ${build} --show-only)

foreach(executor interpreter auto)
  run("as recorded" ${CMAKE_COMMAND} -E env INGOT_EXECUTOR=${executor}
    ${build}/Debug/golden ${origin}/test/golden/hashes.txt)
endforeach()
run("^499999500000 llvm" ${CMAKE_COMMAND} -E env INGOT_EXECUTOR=llvm ${build}/Debug/program)
run("^499999500000 opencl" ${CMAKE_COMMAND} -E env INGOT_DEVICE=opencl ${build}/Debug/program)
