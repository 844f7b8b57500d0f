# The tests of the page are one process, so that they share a browser.
set(unittest ${CLTUNE_SYSTEM_PYTHON} -B -m unittest -v)
add_test(NAME Report.Command COMMAND ${unittest} command_test)
add_test(NAME Report.Page COMMAND ${unittest} controls_test shapes_test text_test)

set(tools TESTED_CLTUNE=$<TARGET_FILE:cltune> TESTED_CC=${CMAKE_C_COMPILER} TESTED_CXX=${CMAKE_CXX_COMPILER}
          "TESTED_CXX_FLAGS=${CMAKE_CXX_FLAGS}")
set_tests_properties(Report.Command Report.Page PROPERTIES
  SKIP_REGULAR_EXPRESSION "Skipped because " TIMEOUT 300 WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} ENVIRONMENT "${tools}")
