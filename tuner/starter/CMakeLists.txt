cltune_module(starter
  SOURCES outline.cpp starter.cpp
  USES cltune_space)
