cltune_module(search
  SOURCES strategy.cpp
  USES cltune_space)
