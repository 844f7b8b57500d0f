cltune_module(base
  SOURCES files.cpp hash.cpp parallel.cpp process.cpp text.cpp
  USES fmt::fmt
  PRIVATE PkgConfig::xxhash Threads::Threads)
