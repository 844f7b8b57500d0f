cltune_module(db_reader
  SOURCES origin.cpp reader.cpp sqlite.cpp
  USES cltune_model cltune_stats
  PRIVATE SQLite::SQLite3)

cltune_module(db
  SOURCES copier.cpp deletion.cpp extract.cpp filter.cpp importing.cpp merge.cpp schema.cpp settle.cpp writer.cpp
  USES cltune_db_reader)
cltune_embed(cltune_db migrations/001_initial.sql)
target_compile_definitions(cltune_db PRIVATE CLTUNE_VERSION="${PROJECT_VERSION}")
# When it optimises, GCC 12 takes the payload of an empty std::optional for a value that is read (GCC bug 80635).
target_compile_options(cltune_db PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
