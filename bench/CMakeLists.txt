# Built only on request: cmake --build build --target bench_lookup
add_executable(bench_lookup EXCLUDE_FROM_ALL lookup.cpp)
target_link_libraries(bench_lookup PRIVATE cltune::runtime cltune_db)
cltune_warnings(bench_lookup)

add_executable(bench_enumeration EXCLUDE_FROM_ALL enumeration.cpp)
target_link_libraries(bench_enumeration PRIVATE cltune_space)
set_target_properties(bench_enumeration PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
cltune_warnings(bench_enumeration)

add_executable(bench_scaling EXCLUDE_FROM_ALL scaling.cpp)
target_link_libraries(bench_scaling PRIVATE cltune_formats cltune_tuning)
set_target_properties(bench_scaling PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
cltune_warnings(bench_scaling)

add_executable(bench_enqueue EXCLUDE_FROM_ALL enqueue.cpp)
target_link_libraries(bench_enqueue PRIVATE cltune::runtime_static)
cltune_warnings(bench_enqueue)

add_executable(bench_new_sizes EXCLUDE_FROM_ALL new_sizes.cpp)
target_link_libraries(bench_new_sizes PRIVATE cltune_api_runtime)
cltune_warnings(bench_new_sizes)

add_executable(bench_launches EXCLUDE_FROM_ALL launches.cpp)
target_link_libraries(bench_launches PRIVATE OpenCL::OpenCL)
target_include_directories(bench_launches SYSTEM PRIVATE ${CLTUNE_CLHPP_INCLUDE_DIR})
set_target_properties(bench_launches PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
cltune_warnings(bench_launches)

add_executable(bench_list_ends EXCLUDE_FROM_ALL list_ends.cpp)
target_link_libraries(bench_list_ends PRIVATE cltune_formats cltune_tuning)
set_target_properties(bench_list_ends PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
cltune_warnings(bench_list_ends)
