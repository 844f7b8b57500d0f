cltune_module(t1
  SOURCES arguments.cpp contents.cpp parameters.cpp reader.cpp search.cpp sizes.cpp translation.cpp
  USES cltune_json
  PRIVATE cltune_array cltune_expr)
