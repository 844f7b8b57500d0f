# The C API alone, since the runtime library shares it.
cltune_module(device_query
  SOURCES query.cpp
  USES cltune_model OpenCL::OpenCL)
target_compile_definitions(cltune_device_query PUBLIC CL_TARGET_OPENCL_VERSION=120)

cltune_module(device
  SOURCES binary_cache.cpp device_lock.cpp discovery.cpp executor.cpp inspector.cpp launcher.cpp
          loader_environment.cpp opencl.cpp programs.cpp registered_drivers.cpp flush_size.cpp signature.cpp stage.cpp verifier.cpp workspace.cpp
  USES cltune_model
  PRIVATE cltune_device_query cltune_stats ${CMAKE_DL_LIBS})
target_include_directories(cltune_device SYSTEM PRIVATE ${CLTUNE_CLHPP_INCLUDE_DIR})
cltune_embed(cltune_device inspector.cl)
