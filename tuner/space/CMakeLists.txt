cltune_module(space
  SOURCES analysis.cpp domain.cpp enumeration.cpp formula.cpp formula_reader.cpp launch_reader.cpp oversights.cpp planner.cpp
          scope.cpp source.cpp space.cpp
  USES cltune_expr cltune_model)
