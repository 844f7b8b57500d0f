cltune_module(worker
  SOURCES build_pool.cpp channel.cpp protocol.cpp screener.cpp serve.cpp station.cpp worker.cpp
  USES cltune_device Threads::Threads)
