cltune_module(stats SOURCES race.cpp screening.cpp summary.cpp)
