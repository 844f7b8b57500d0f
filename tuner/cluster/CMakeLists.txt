cltune_module(cluster
  SOURCES launch.cpp messages.cpp post.cpp rank.cpp root.cpp
  USES cltune_worker
  PRIVATE ${CMAKE_DL_LIBS})

# The program finds the module beside itself in the build folder, and by a relative path once installed.
file(RELATIVE_PATH modules ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/cltune)
set_property(SOURCE launch.cpp PROPERTY COMPILE_DEFINITIONS CLTUNE_INSTALLED_MODULES="${modules}")

# FindMPI defines its target even when it finds nothing.
if(CLTUNE_MPI AND MPI_C_FOUND)
  add_library(cltune_mpi MODULE mpi_module.cpp)
  target_include_directories(cltune_mpi PRIVATE ${PROJECT_SOURCE_DIR}/tuner)
  target_link_libraries(cltune_mpi PRIVATE MPI::MPI_C)
  target_compile_definitions(cltune_mpi PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  set_target_properties(cltune_mpi PROPERTIES
    PREFIX "" CXX_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} INSTALL_RPATH_USE_LINK_PATH ON)
  cltune_warnings(cltune_mpi)
endif()
