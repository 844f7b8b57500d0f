set(hot_sources drive.cpp floats.cpp frame.cpp integers.cpp loads.cpp loops.cpp random.cpp scaled_rows.cpp
                select.cpp store.cpp tables.cpp)
cltune_module(blocks
  SOURCES ${hot_sources} calls.cpp evaluate.cpp lower.cpp operators.cpp program.cpp sequences.cpp
  USES cltune_array cltune_base cltune_expr)
# A fused multiply-add rounds differently, and a reference must be the same on every host.
target_compile_options(cltune_blocks PRIVATE -ffp-contract=off)
# Unoptimised, these loops would make a debug build unusable on real problems.
set_source_files_properties(${hot_sources} PROPERTIES COMPILE_OPTIONS "-O3;-fno-trapping-math")
