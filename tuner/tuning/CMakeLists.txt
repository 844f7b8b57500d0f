cltune_module(tuning
  SOURCES finals.cpp ledger.cpp local_evaluator.cpp preflight.cpp priors.cpp team_evaluator.cpp tuning.cpp
          work_maker.cpp
  USES cltune_db cltune_reference cltune_search cltune_worker)
