# These link the shared libraries, and so see what an application sees.
cltune_tests(library
  SOURCES c_api_test.cpp package_test.cpp tuner_test.cpp
  USES cltune::runtime cltune::tuner system_support)
add_dependencies(library_tests load_winner load_winner_c tune_saxpy)
set_property(SOURCE package_test.cpp PROPERTY COMPILE_DEFINITIONS
  BUILD_FOLDER="${PROJECT_BINARY_DIR}" EXAMPLES_FOLDER="$<TARGET_FILE_DIR:load_winner>"
  PROGRAM_FOLDER="$<TARGET_FILE_DIR:cltune>" LIBDIR="${CMAKE_INSTALL_LIBDIR}" CONFIG="$<CONFIG>"
  RUNTIME_LIBRARY="$<TARGET_FILE:cltune_runtime>" TUNER_LIBRARY="$<TARGET_FILE:cltune_tuner>"
  CMAKE="${CMAKE_COMMAND}" GENERATOR="${CMAKE_GENERATOR}" C_COMPILER="${CMAKE_C_COMPILER}"
  CXX_COMPILER="${CMAKE_CXX_COMPILER}" C_FLAGS="${CMAKE_C_FLAGS}" CXX_FLAGS="${CMAKE_CXX_FLAGS}")
