cltune_module(lookup
  SOURCES imports.cpp lookup.cpp
  USES cltune_db_reader cltune_space)

add_library(cltune_runtime SHARED c_api.cpp c_winner.cpp database.cpp winner.cpp)
target_link_libraries(cltune_runtime PRIVATE cltune_lookup cltune_device_query)
# Applications outlive upgrades, so this library's binary interface only ever grows, and its SOVERSION stays.
cltune_shared_library(cltune_runtime runtime cxx_std_17 0)
target_compile_options(cltune_runtime PRIVATE -g)  # abidiff reads the interface's types from the debug information.
