cltune_module(report
  SOURCES cause.cpp
  USES cltune_db cltune_lookup)
