# Built only on request: cmake --build build --target bench_lookup
add_executable(bench_lookup EXCLUDE_FROM_ALL lookup.cpp)
target_link_libraries(bench_lookup PRIVATE cltune::runtime cltune_db)
cltune_warnings(bench_lookup)
