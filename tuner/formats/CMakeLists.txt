cltune_module(formats
  SOURCES csv_export.cpp db_export.cpp gzip.cpp header_export.cpp table.cpp
          clblast_import.cpp import.cpp import_fields.cpp kernel_tuner_import.cpp t4_import.cpp
          kernel_tuner_export.cpp sheet.cpp t4_export.cpp
  USES cltune_db cltune_lookup cltune_search
  PRIVATE ZLIB::ZLIB)
cltune_embed(cltune_formats winners.h.in)
