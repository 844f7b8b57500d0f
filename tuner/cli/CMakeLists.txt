add_executable(cltune
  arguments.cpp best.cpp check.cpp devices.cpp display.cpp init.cpp list.cpp log.cpp main.cpp progress.cpp results.cpp
  run.cpp selection.cpp sizes.cpp summary.cpp try.cpp)
target_link_libraries(cltune PRIVATE cltune_library cltune_lookup cltune_starter CLI11::CLI11 spdlog::spdlog)
target_compile_definitions(cltune PRIVATE CLTUNE_VERSION="${PROJECT_VERSION}")
set_target_properties(cltune PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
cltune_warnings(cltune)
