find_package(GTest REQUIRED)
include(GoogleTest)

# scripts/test installs NVIDIA's Python packages there, unless the machine has the toolkit.
find_file(CLTUNE_TEST_NVRTC NAMES libnvrtc.so.13 libnvrtc.so.12 HINTS ENV CUDA_HOME /usr/local/cuda ${PROJECT_BINARY_DIR}/cuda/nvidia/cu13
          PATH_SUFFIXES lib64 lib NO_DEFAULT_PATH)

# cltune_tests(NAME SOURCES file... USES target...): one test program, whose tests CTest runs one by one.
function(cltune_tests name)
  cmake_parse_arguments(ARG "" "" "SOURCES;USES" ${ARGN})
  add_executable(${name}_tests ${ARG_SOURCES})
  target_link_libraries(${name}_tests PRIVATE ${ARG_USES} GTest::gtest_main)
  # Tests are compiled far more often than they are run, and none of them is timed. Sanitizers are for the product.
  target_compile_options(${name}_tests PRIVATE -O0 -fno-sanitize=all)
  set_property(TARGET ${name}_tests PROPERTY UNITY_BUILD_BATCH_SIZE 16)
  cltune_warnings(${name}_tests)
  gtest_discover_tests(${name}_tests DISCOVERY_MODE PRE_TEST TEST_FILTER -*.Card PROPERTIES TIMEOUT 300)
  gtest_discover_tests(${name}_tests DISCOVERY_MODE PRE_TEST TEST_FILTER *.Card PROPERTIES TIMEOUT 300 LABELS gpu)
endfunction()

# The unit tests mirror the folders of tuner/, and need no device.
file(GLOB_RECURSE unit_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.cpp)
list(FILTER unit_sources EXCLUDE REGEX "^system/")
cltune_tests(unit SOURCES fixtures.cpp ${unit_sources} USES cltune_formats cltune_runtime cltune_capture cltune_tuning cltune_worker cltune_api_runtime)
find_package(Python3 3.8 REQUIRED COMPONENTS Interpreter)
target_compile_definitions(unit_tests PRIVATE
  PYTHON="${Python3_EXECUTABLE}" ORACLE="${CMAKE_CURRENT_SOURCE_DIR}/expr/oracle.py" TEST_NVRTC="${CLTUNE_TEST_NVRTC}")

# Debian's Selenium and PyOpenCL are for the system's Python, which need not be the first on the PATH.
find_program(CLTUNE_SYSTEM_PYTHON python3 HINTS /usr/bin REQUIRED)

add_subdirectory(system)
add_subdirectory(report)

# scripts/check-compatibility builds these against installations. This target gives the linter their flags.
add_library(released_programs OBJECT EXCLUDE_FROM_ALL released/look_up.c released/look_up.cpp released/tune.cpp)
set_target_properties(released_programs PROPERTIES UNITY_BUILD OFF)
target_link_libraries(released_programs PRIVATE cltune::tuner OpenCL::OpenCL)

add_test(NAME Mutants.LoseUnlessRightUnderOclgrind
  COMMAND ${CLTUNE_SYSTEM_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/mutation/mutants.py $<TARGET_FILE:cltune> 2)
set_tests_properties(Mutants.LoseUnlessRightUnderOclgrind PROPERTIES SKIP_REGULAR_EXPRESSION "Skipped because " TIMEOUT 300)

add_test(NAME Sources.DefineEachTypeOnce COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/one_definition.py)
add_test(NAME Sources.OfBenchmarksExist COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/bench_paths.py)
add_test(NAME Sources.KeepToTheirLayers COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/layers.py ${CMAKE_COMMAND})
