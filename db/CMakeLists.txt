cltune_module(db_reader
  SOURCES reader.cpp sqlite.cpp
  USES cltune_model cltune_stats
  PRIVATE SQLite::SQLite3)

cltune_module(db
  SOURCES schema.cpp writer.cpp
  USES cltune_db_reader)
cltune_embed(cltune_db migrations/001_initial.sql)
target_compile_definitions(cltune_db PRIVATE CLTUNE_VERSION="${PROJECT_VERSION}")
