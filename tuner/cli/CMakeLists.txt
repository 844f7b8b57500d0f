add_executable(cltune
  arguments.cpp best.cpp check.cpp devices.cpp display.cpp init.cpp list.cpp log.cpp main.cpp progress.cpp results.cpp
  ranks.cpp run.cpp selection.cpp simulate.cpp sizes.cpp space_file.cpp summary.cpp try.cpp
  delete.cpp export.cpp import.cpp merge.cpp report.cpp)
target_link_libraries(cltune PRIVATE
  cltune_cluster cltune_formats cltune_library cltune_lookup cltune_report cltune_starter CLI11::CLI11 spdlog::spdlog)
target_compile_definitions(cltune PRIVATE CLTUNE_VERSION="${PROJECT_VERSION}")
set_target_properties(cltune PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
cltune_warnings(cltune)
if(TARGET cltune_mpi)
  add_dependencies(cltune cltune_mpi)
endif()
add_executable(cltune::cltune ALIAS cltune)

# Where the program finds the shipped spaces: through a link in the build folder, and by a relative path once installed.
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/search_spaces ${PROJECT_BINARY_DIR}/shipped_spaces RESULT ignored SYMBOLIC)
file(RELATIVE_PATH spaces ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR}/cltune/search_spaces)
set_property(SOURCE space_file.cpp PROPERTY COMPILE_DEFINITIONS CLTUNE_INSTALLED_SPACES="${spaces}")
