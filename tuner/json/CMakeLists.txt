cltune_module(json
  SOURCES json.cpp node.cpp
  USES cltune_base
  PRIVATE nlohmann_json::nlohmann_json)
