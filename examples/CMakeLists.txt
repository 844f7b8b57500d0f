# This folder also builds on its own, against an installed cltune:
#   cmake -S examples -B build-examples && cmake --build build-examples
cmake_minimum_required(VERSION 3.22)
project(cltune_examples LANGUAGES C CXX)

if(NOT TARGET cltune::runtime)
  find_package(cltune REQUIRED)
endif()
find_package(OpenCL REQUIRED)

add_executable(load_winner load_winner.cpp)
target_link_libraries(load_winner PRIVATE cltune::runtime OpenCL::OpenCL)

if(COMMAND cltune_warnings)
  cltune_warnings(load_winner)
endif()
