cltune_module(formats
  SOURCES csv_export.cpp db_export.cpp gzip.cpp header_export.cpp table.cpp
  USES cltune_db cltune_lookup cltune_search
  PRIVATE ZLIB::ZLIB)
cltune_embed(cltune_formats winners.h.in)
