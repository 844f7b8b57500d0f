find_package(Python3 3.8 REQUIRED COMPONENTS Interpreter)
cltune_tests(expr
  SOURCES constraints_test.cpp evaluate_test.cpp limits_test.cpp parse_test.cpp python_test.cpp
  USES cltune_base cltune_expr cltune_space)
target_compile_definitions(expr_tests PRIVATE PYTHON="${Python3_EXECUTABLE}"
                                              ORACLE="${CMAKE_CURRENT_SOURCE_DIR}/oracle.py")
