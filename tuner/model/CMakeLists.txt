cltune_module(model
  SOURCES device_info.cpp launch_plan.cpp values.cpp
  USES cltune_array cltune_json)
