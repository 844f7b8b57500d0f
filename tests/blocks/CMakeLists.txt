cltune_tests(blocks
  SOURCES elements_test.cpp folds_test.cpp random_test.cpp scalar_test.cpp
  USES cltune_blocks)
