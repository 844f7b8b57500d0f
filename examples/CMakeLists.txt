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

add_executable(load_winner_c load_winner.c)
target_link_libraries(load_winner_c PRIVATE cltune::runtime OpenCL::OpenCL)
set_target_properties(load_winner_c PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)

add_executable(tune_saxpy tune_saxpy.cpp)
target_link_libraries(tune_saxpy PRIVATE cltune::tuner)

add_executable(slopes slopes/main.cpp)
target_link_libraries(slopes PRIVATE cltune::runtime OpenCL::OpenCL)
cltune_embed(slopes slope_files BASE slopes FILES slope.json slope.cl squares.json squares.cl rescale.json rescale.cl)

if(COMMAND cltune_warnings)
  foreach(example load_winner load_winner_c tune_saxpy slopes)
    cltune_warnings(${example})
  endforeach()
endif()
