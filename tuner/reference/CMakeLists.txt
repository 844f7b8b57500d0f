cltune_module(reference
  SOURCES command.cpp host_data.cpp
  USES cltune_space
  PRIVATE cltune_blocks)
