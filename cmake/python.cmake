# The module cltune._native, and what a wheel holds beside the files in python/cltune.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)

cltune_module(api/python USES summary api/runtime)
nanobind_add_module(_native NB_SUPPRESS_WARNINGS $<TARGET_OBJECTS:cltune_api_python>)
target_link_libraries(_native PRIVATE cltune_api_python)
target_link_options(_native PRIVATE LINKER:--as-needed)
target_link_libraries(cltune_api_python PRIVATE nanobind-static)
set_target_properties(nanobind-static PROPERTIES UNITY_BUILD OFF)
set_target_properties(_native cltune PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

if(SKBUILD)
  install(TARGETS _native LIBRARY DESTINATION .)
  install(TARGETS cltune RUNTIME DESTINATION bin)
  install(TARGETS cltune_capture_layer LIBRARY DESTINATION bin)
  install(DIRECTORY ../kernels ../search_spaces DESTINATION ${CLTUNE_DATA_DIR})
endif()
