cltune_tests(exchange
  SOURCES export_test.cpp import_test.cpp meeting_test.cpp
  USES cltune::runtime system_support)
