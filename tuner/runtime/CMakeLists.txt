cltune_module(lookup
  SOURCES lookup.cpp
  USES cltune_db_reader cltune_space)

add_library(cltune_runtime SHARED database.cpp winner.cpp)
add_library(cltune::runtime ALIAS cltune_runtime)
target_link_libraries(cltune_runtime PRIVATE cltune_lookup cltune_device_query)
cltune_shared_library(cltune_runtime runtime)
