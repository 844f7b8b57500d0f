cltune_module(formats
  SOURCES csv_export.cpp db_export.cpp header_export.cpp
  USES cltune_db cltune_lookup)
cltune_embed(cltune_formats winners.h.in)
