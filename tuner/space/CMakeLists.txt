cltune_module(space
  SOURCES analysis.cpp circuit.cpp domain.cpp drawing.cpp enumeration.cpp formula.cpp formula_reader.cpp fragment.cpp
          gate.cpp group.cpp judge.cpp launch_reader.cpp listing.cpp oversights.cpp planner.cpp scope.cpp
          search_request.cpp source.cpp space.cpp translated.cpp
  USES cltune_expr cltune_model cltune_t1)
