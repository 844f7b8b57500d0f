cltune_module(library
  SOURCES host_reference.cpp rig.cpp tuner.cpp
  USES cltune_tuning ${CMAKE_DL_LIBS})
