cltune_module(search
  SOURCES advisor.cpp candidate_pool.cpp encoding.cpp evolution.cpp explorer.cpp failures.cpp feed.cpp
          gaussian_process.cpp model_search.cpp prior.cpp recording.cpp scores.cpp strategy.cpp surrogate.cpp
  USES cltune_space
  PRIVATE Eigen3::Eigen)
