set(CLTUNE_TEST_POCL_CACHE ${PROJECT_BINARY_DIR}/pocl-cache CACHE PATH "Where PoCL keeps what it compiles for the tests")

add_library(driver_stub MODULE driver_stub.cpp)
target_link_libraries(driver_stub PRIVATE OpenCL::OpenCL ${CMAKE_DL_LIBS})
target_compile_definitions(driver_stub PRIVATE CL_TARGET_OPENCL_VERSION=120)
add_library(nvml_stub MODULE nvml_stub.cpp)
target_link_libraries(nvml_stub PRIVATE ${CMAKE_DL_LIBS})
add_executable(captured_program capture/program.cpp)
target_link_libraries(captured_program PRIVATE OpenCL::OpenCL Threads::Threads)
add_executable(tunable_program capture/tunable_program.cpp)
target_link_libraries(tunable_program PRIVATE OpenCL::OpenCL)
file(GLOB stand_in_sources CONFIGURE_DEPENDS cuda_stand_in/*.cpp)
add_library(cuda_stand_in MODULE ${stand_in_sources})
target_include_directories(cuda_stand_in PRIVATE ${PROJECT_SOURCE_DIR}/tuner ${PROJECT_SOURCE_DIR}/tuner/include)
target_compile_options(cuda_stand_in PRIVATE -O2)
target_link_options(cuda_stand_in PRIVATE -Wl,-soname,libcuda.so.1)
set_target_properties(cuda_stand_in PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY cuda_stand_in)
foreach(stub cuda_stand_in driver_stub nvml_stub captured_program tunable_program)
  # They stand for other people's code, and the stubs are also loaded into programs that have no sanitizer.
  target_compile_options(${stub} PRIVATE -fno-sanitize=all)
  target_link_options(${stub} PRIVATE -fno-sanitize=all)
  cltune_warnings(${stub})
endforeach()
set_target_properties(nvml_stub PROPERTIES OUTPUT_NAME nvidia-ml SUFFIX .so.1)

add_executable(cuda_program cuda/program.cpp cuda/program_in_c.c)
target_link_libraries(cuda_program PRIVATE cltune::runtime ${CMAKE_DL_LIBS})
cltune_warnings(cuda_program)

add_library(system_support STATIC support.cpp in_cuda.cpp)
target_link_libraries(system_support PUBLIC cltune_db GTest::gtest)
target_compile_options(system_support PRIVATE -O0 -fno-sanitize=all)
cltune_warnings(system_support)
add_dependencies(system_support cltune cuda_stand_in driver_stub nvml_stub)

# They link the shared libraries, and so see what an application sees.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_test.cpp)
cltune_tests(system SOURCES ${sources} USES cltune::runtime cltune::tuner system_support cltune_tuning cltune_worker cltune_formats
             OpenCL::OpenCL)
add_dependencies(system_tests load_winner load_winner_c tune_saxpy captured_program tunable_program cuda_program)
target_compile_definitions(system_tests PRIVATE
  CUDA_PROGRAM="$<TARGET_FILE:cuda_program>"
  CLTUNE_PROGRAM="$<TARGET_FILE:cltune>" CAPTURED_PROGRAM="$<TARGET_FILE:captured_program>"
  TUNABLE_PROGRAM="$<TARGET_FILE:tunable_program>"
  MPIRUN="$<$<TARGET_EXISTS:cltune_mpi>:${MPIEXEC_EXECUTABLE}>"
  BUILD_FOLDER="${PROJECT_BINARY_DIR}" EXAMPLES_FOLDER="$<TARGET_FILE_DIR:load_winner>"
  PROGRAM_FOLDER="$<TARGET_FILE_DIR:cltune>" LIBDIR="${CMAKE_INSTALL_LIBDIR}" CONFIG="$<CONFIG>"
  RUNTIME_LIBRARY="$<TARGET_FILE:cltune_runtime>" TUNER_LIBRARY="$<TARGET_FILE:cltune_tuner>"
  CMAKE="${CMAKE_COMMAND}" GENERATOR="${CMAKE_GENERATOR}" C_COMPILER="${CMAKE_C_COMPILER}"
  CXX_COMPILER="${CMAKE_CXX_COMPILER}" C_FLAGS="${CMAKE_C_FLAGS}" CXX_FLAGS="${CMAKE_CXX_FLAGS}")
target_compile_definitions(system_support PRIVATE
  CLTUNE_PROGRAM="$<TARGET_FILE:cltune>" DRIVER_STUB="$<TARGET_FILE:driver_stub>"
  CUDA_STAND_IN="$<TARGET_FILE:cuda_stand_in>" TEST_NVRTC="${CLTUNE_TEST_NVRTC}"
  PROJECT_FOLDER="${PROJECT_SOURCE_DIR}" POCL_CACHE_FOLDER="${CLTUNE_TEST_POCL_CACHE}")
