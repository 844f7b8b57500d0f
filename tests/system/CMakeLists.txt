add_library(driver_stub MODULE driver_stub.cpp)
target_link_libraries(driver_stub PRIVATE OpenCL::OpenCL ${CMAKE_DL_LIBS})
target_compile_definitions(driver_stub PRIVATE CL_TARGET_OPENCL_VERSION=120)
# It is also loaded into programs that have no sanitizer.
target_compile_options(driver_stub PRIVATE -fno-sanitize=all)
target_link_options(driver_stub PRIVATE -fno-sanitize=all)
cltune_warnings(driver_stub)

add_library(system_support STATIC support.cpp)
target_link_libraries(system_support PUBLIC cltune_db_reader GTest::gtest)
target_compile_options(system_support PRIVATE -O0)
cltune_warnings(system_support)
add_dependencies(system_support cltune driver_stub)

cltune_tests(system
  SOURCES commands_test.cpp comparison_test.cpp devices_test.cpp driver_test.cpp errors_test.cpp faults_test.cpp
          format_test.cpp hints_test.cpp references_test.cpp resume_test.cpp shipped_test.cpp stream_test.cpp
          database_test.cpp search_test.cpp cluster_test.cpp environment_test.cpp other_drivers_test.cpp
  USES system_support cltune_device)
set_property(SOURCE support.cpp PROPERTY COMPILE_DEFINITIONS
  CLTUNE_PROGRAM="$<TARGET_FILE:cltune>" DRIVER_STUB="$<TARGET_FILE:driver_stub>"
  PROJECT_FOLDER="${PROJECT_SOURCE_DIR}" POCL_CACHE_FOLDER="${CMAKE_CURRENT_BINARY_DIR}/pocl-cache")
set_property(SOURCE database_test.cpp PROPERTY COMPILE_DEFINITIONS
  C_COMPILER="${CMAKE_C_COMPILER}" CXX_COMPILER="${CMAKE_CXX_COMPILER}")
set_property(SOURCE cluster_test.cpp environment_test.cpp PROPERTY COMPILE_DEFINITIONS
  CLTUNE_PROGRAM="$<TARGET_FILE:cltune>")
set_property(SOURCE cluster_test.cpp APPEND PROPERTY COMPILE_DEFINITIONS
  MPIRUN="$<$<TARGET_EXISTS:cltune_mpi>:${MPIEXEC_EXECUTABLE}>")
