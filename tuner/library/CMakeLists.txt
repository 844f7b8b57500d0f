cltune_module(library
  SOURCES host_reference.cpp problem_run.cpp rig.cpp session.cpp tuner.cpp
  USES cltune_tuning ${CMAKE_DL_LIBS})

# The same objects, for applications. The program links the static form, and so stands alone.
add_library(cltune_tuner SHARED $<TARGET_OBJECTS:cltune_library>)
target_link_libraries(cltune_tuner PRIVATE cltune_library)
# Raise the SOVERSION when a struct in cltune/tuner.hpp changes. scripts/check-compatibility fails until then.
cltune_shared_library(cltune_tuner tuner cxx_std_20 0)
set_property(SOURCE tuner.cpp PROPERTY COMPILE_OPTIONS -g)  # For abidiff.
add_dependencies(cltune_tuner cltune)  # Its worker.
