# Programs written against release 0.1, which every later release must serve. Never edit them to make a check pass.
# scripts/check-compatibility builds and runs them.
cmake_minimum_required(VERSION 3.22)
project(released LANGUAGES C CXX)

find_package(cltune 0.1 REQUIRED COMPONENTS runtime tuner)
find_package(OpenCL REQUIRED)

add_executable(look_up_c look_up.c)
target_link_libraries(look_up_c PRIVATE cltune::runtime OpenCL::OpenCL)

add_executable(look_up_cpp look_up.cpp)
target_link_libraries(look_up_cpp PRIVATE cltune::runtime OpenCL::OpenCL)

add_executable(tune tune.cpp)
target_link_libraries(tune PRIVATE cltune::tuner)
