cltune_module(starter
  SOURCES from_t1.cpp layout.cpp outline.cpp starter.cpp
  USES cltune_space)
