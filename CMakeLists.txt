cmake_minimum_required(VERSION 3.22)
project(cltune VERSION 0.1.0 DESCRIPTION "An OpenCL autotuner" LANGUAGES C CXX)

option(CLTUNE_BUILD_TESTS "Build the test suite (needs GoogleTest)" ${PROJECT_IS_TOP_LEVEL})
option(CLTUNE_WERROR "Treat compiler warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(GNUInstallDirs)
include(cmake/dependencies.cmake)
include(cmake/modules.cmake)

add_subdirectory(tuner)

if(PROJECT_IS_TOP_LEVEL)
  add_subdirectory(examples)
endif()

if(CLTUNE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
