add_library(driver_stub MODULE driver_stub.cpp)
target_link_libraries(driver_stub PRIVATE OpenCL::OpenCL ${CMAKE_DL_LIBS})
target_compile_definitions(driver_stub PRIVATE CL_TARGET_OPENCL_VERSION=120)
cltune_warnings(driver_stub)

cltune_tests(system
  SOURCES commands_test.cpp comparison_test.cpp devices_test.cpp driver_test.cpp errors_test.cpp faults_test.cpp
          format_test.cpp references_test.cpp resume_test.cpp stream_test.cpp support.cpp
  USES cltune_db_reader cltune_device)
add_dependencies(system_tests cltune driver_stub)
set_property(SOURCE support.cpp PROPERTY COMPILE_DEFINITIONS
  CLTUNE_PROGRAM="$<TARGET_FILE:cltune>" DRIVER_STUB="$<TARGET_FILE:driver_stub>"
  PROJECT_FOLDER="${PROJECT_SOURCE_DIR}" POCL_CACHE_FOLDER="${CMAKE_CURRENT_BINARY_DIR}/pocl-cache")
