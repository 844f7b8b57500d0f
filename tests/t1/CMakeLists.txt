cltune_tests(t1
  SOURCES counting_test.cpp launch_test.cpp running_test.cpp
  USES cltune_space cltune::runtime system_support)
