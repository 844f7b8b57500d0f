cltune_tests(unit
  SOURCES array_test.cpp base_test.cpp db_test.cpp device_test.cpp enumeration_test.cpp fingerprint_test.cpp
          json_test.cpp lookup_test.cpp npy_test.cpp plan_test.cpp reference_test.cpp source_test.cpp space_test.cpp
          search_test.cpp starter_test.cpp stats_test.cpp support.cpp table_test.cpp
          team_test.cpp tuning_test.cpp upkeep_test.cpp
  USES cltune_cluster cltune_formats cltune_lookup cltune_runtime cltune_starter cltune_tuning)
