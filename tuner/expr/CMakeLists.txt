cltune_module(expr
  SOURCES arithmetic.cpp bounds.cpp builtins.cpp canonical.cpp compare.cpp evaluator.cpp expression.cpp functions.cpp
          lexer.cpp limits.cpp longs.cpp numbers.cpp parser.cpp resolve.cpp scalar.cpp sequences.cpp value.cpp
  PRIVATE cltune_base)
# Python rounds after every operation.
target_compile_options(cltune_expr PRIVATE -ffp-contract=off)
