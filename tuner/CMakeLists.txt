# The modules, from the bottom up. docs/architecture.md says what each one is for.
cltune_module(support LIBRARIES fmt::fmt nlohmann_json::nlohmann_json PkgConfig::xxhash cereal::cereal)
cltune_module(platform USES support LIBRARIES Threads::Threads ${CMAKE_DL_LIBS})
cltune_module(arrays USES platform)
cltune_module(core USES arrays)
cltune_module(expr USES support EXCEPT array)
cltune_module(expr/array USES expr arrays)
cltune_module(space USES expr core)
cltune_module(search USES core LIBRARIES Eigen3::Eigen)
cltune_module(device USES core)
cltune_module(opencl USES device LIBRARIES OpenCL::OpenCL)
cltune_module(cuda USES device)
cltune_module(launch USES device space)
cltune_module(measure USES space expr/array)
cltune_module(runners USES measure device EXCEPT mpi/module)
cltune_module(worker USES launch opencl cuda runners)
cltune_module(db USES space LIBRARIES SQLite::SQLite3)
cltune_module(lookup USES db)
cltune_module(tuning USES runners search lookup)
cltune_module(api/runtime USES lookup launch opencl cuda)
cltune_module(api/tuner USES tuning)
cltune_module(formats USES lookup search LIBRARIES ZLIB::ZLIB)
cltune_module(report USES lookup)
cltune_module(starter USES runners)
cltune_module(capture USES starter lookup EXCEPT layer)
cltune_module(summary USES tuning report)
cltune_module(cli USES summary formats capture worker LIBRARIES CLI11::CLI11 spdlog::spdlog)

cltune_list_folder(search/strategies strategies)
cltune_list_folder(formats/importers importers)

# The report's scripts share one scope, and run in this order.
set(scripts dom.js format.js dataset.js query.js statistics.js chart.js commands.js winner.js roofline.js heatmap.js importance.js
            spread.js progress.js front.js served.js comparison.js timeline.js
            failures.js table.js code.js main.js)
set(web page.html page.css charts.css ${scripts})
list(TRANSFORM web PREPEND report/web/)
set(header_templates types numbers plans look_up)
list(TRANSFORM header_templates REPLACE ".+" "formats/exporters/header_\\0.h.in")
cltune_string_literals(${web} worker/device_checks.cl tuning/ceilings.cl ${header_templates}
                       ../db/schema.sql ../db/migrations/from_format_1.sql)
list(TRANSFORM scripts REPLACE ".+" "#include \"\\0.inc\"\n")
list(JOIN scripts "" includes)
file(CONFIGURE OUTPUT generated/scripts.inc CONTENT "@includes@" @ONLY)

target_compile_definitions(cltune_core PUBLIC CLTUNE_VERSION="${PROJECT_VERSION}")
target_compile_definitions(cltune_opencl PRIVATE CL_TARGET_OPENCL_VERSION=120)
# A fused multiply-add rounds differently, and a reference must be the same on every host, and the same as Python's.
foreach(target cltune_arrays cltune_expr cltune_expr_array)
  target_compile_options(${target} PRIVATE -ffp-contract=off)
endforeach()
# Unoptimised, these loops would make a debug build unusable on real problems.
set(loops drive floats frame integers loads loops random scaled_rows select store tables)
list(TRANSFORM loops REPLACE ".+" "expr/array/\\0.cpp")
set_source_files_properties(${loops} PROPERTIES COMPILE_OPTIONS "-O3;-fno-trapping-math")
set_source_files_properties(arrays/compare.cpp PROPERTIES COMPILE_OPTIONS -O3)
# When it optimises, GCC 12 takes the payload of an empty std::optional for a value that is read (GCC bug 80635).
target_compile_options(cltune_db PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)

# The program links the modules statically, and so stands alone.
add_executable(cltune $<TARGET_OBJECTS:cltune_cli>)
target_link_libraries(cltune PRIVATE cltune_cli)
set_target_properties(cltune PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_executable(cltune::cltune ALIAS cltune)

# The program finds the shipped spaces and its modules beside itself in the build folder, and by relative paths once
# it is installed.
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/search_spaces ${PROJECT_BINARY_DIR}/shipped_spaces RESULT ignored SYMBOLIC)
file(RELATIVE_PATH spaces ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR}/cltune/search_spaces)
file(RELATIVE_PATH modules ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/cltune)
set_property(SOURCE cli/space_file.cpp PROPERTY COMPILE_DEFINITIONS CLTUNE_INSTALLED_SPACES="${spaces}")
set_property(SOURCE platform/installation.cpp PROPERTY COMPILE_DEFINITIONS CLTUNE_INSTALLED_MODULES="${modules}")

# Applications outlive upgrades, so the runtime's binary interface only ever grows, and its SOVERSION stays.
cltune_shared_library(runtime cxx_std_17 0)
cltune_static_runtime()
# Raise this SOVERSION when a struct that cltune/tuner.hpp brings in changes, and renew the dump in tests/released.
cltune_shared_library(tuner cxx_std_20 1)
add_dependencies(cltune_tuner cltune)  # The program is the library's worker.

# The layer of `capture` and `apply` runs inside other people's programs, beside whatever C++ library those have brought.
# So it needs only the C library, exports only its entry points, and is the same in every kind of build.
file(GLOB layer_sources CONFIGURE_DEPENDS capture/layer/*.cpp)
add_library(cltune_capture_layer MODULE ${layer_sources} arrays/element.cpp)
target_include_directories(cltune_capture_layer PRIVATE .)
target_include_directories(cltune_capture_layer SYSTEM PRIVATE ${OpenCL_INCLUDE_DIRS} ${xxhash_INCLUDE_DIRS})
target_link_libraries(cltune_capture_layer PRIVATE cereal::cereal ${CMAKE_DL_LIBS})
target_compile_options(cltune_capture_layer PRIVATE -O2 -fno-sanitize=all)
target_link_options(cltune_capture_layer PRIVATE -fno-sanitize=all -static-libstdc++ -static-libgcc LINKER:-z,nodelete
  LINKER:--gc-sections LINKER:--no-undefined LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/capture/layer/exports.map)
set_target_properties(cltune_capture_layer PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
cltune_warnings(cltune_capture_layer)
add_dependencies(cltune cltune_capture_layer)

# FindMPI defines its target even when it finds nothing.
if(CLTUNE_MPI AND MPI_C_FOUND)
  add_library(cltune_mpi MODULE runners/mpi/module/mpi_module.cpp)
  target_include_directories(cltune_mpi PRIVATE .)
  target_link_libraries(cltune_mpi PRIVATE MPI::MPI_C)
  target_compile_definitions(cltune_mpi PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  set_target_properties(cltune_mpi PROPERTIES
    PREFIX "" CXX_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} INSTALL_RPATH_USE_LINK_PATH ON)
  cltune_warnings(cltune_mpi)
  add_dependencies(cltune cltune_mpi)
endif()

if(CLTUNE_PYTHON)
  include(../cmake/python.cmake)
endif()
