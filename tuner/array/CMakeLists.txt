cltune_module(array
  SOURCES compare.cpp element.cpp npy.cpp shared_array.cpp
  USES cltune_base)
set_source_files_properties(compare.cpp PROPERTIES COMPILE_OPTIONS "-O3;-ffp-contract=off")
