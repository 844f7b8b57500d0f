cltune_module(worker
  SOURCES build_pool.cpp channel.cpp protocol.cpp serve.cpp worker.cpp
  USES cltune_device Threads::Threads)
