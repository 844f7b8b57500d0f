cltune_module(array
  SOURCES element.cpp
  USES cltune_base)
