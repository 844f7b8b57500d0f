"""Kernel Tuner's strategies, as cltune's strategies and limits."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .._errors import InputError, unknown, warn
from .._options import whole_number

_DEFAULT_EVALUATIONS = 100
_DEFAULT_FRACTION = 0.1
_POPULATION = "popsize maxiter constraint_aware"
_LOCAL_SEARCH = "neighbor restart order randomize"

#: The strategies that cltune's own search stands in for, each with the options that belong to its algorithm.
_SEARCHES = {
    "adaptive_tabu_greywolf": "budget pack_size tabu_factor shake_rate jump_rate stagn_limit restart_ratio t0 t_decay "
    "t_min constraint_aware",
    "basinhopping": "method T",
    "bayes_opt": "covariancekernel covariancelengthscale method samplingmethod popsize",
    "diff_evo": f"{_POPULATION} popsize_times_dimensions F CR method",
    "dual_annealing": "method",
    "firefly_algorithm": f"{_POPULATION} B0 gamma alpha",
    "genetic_algorithm": f"{_POPULATION} method mutation_chance",
    "greedy_ils": "neighbor restart no_improvement random_walk",
    "greedy_mls": _LOCAL_SEARCH,
    "hybrid_vndx": "budget k cand_pool restart_iter tabu_size elite_size temp0 cooling constraint_aware",
    "minimize": "method",
    "mls": _LOCAL_SEARCH,
    "ordered_greedy_mls": _LOCAL_SEARCH,
    "pso": f"{_POPULATION} w c1 c2",
    "simulated_annealing": "T T_min alpha maxiter constraint_aware",
    "skopt": "learner acq_func lie_strategy kappa num_initial batch_size skopt_kwargs",
}


@dataclass(frozen=True)
class Search:
    strategy: str
    budget: int | None
    seconds: float | None
    fraction: float | None


def search_for(strategy: Any, options: Mapping[str, Any] | None) -> Search:
    own = {"brute_force": "", "random_sample": "fraction"} | _SEARCHES
    strategy, rest = strategy or "brute_force", dict(options or {})
    if not isinstance(strategy, str) or strategy not in own:
        raise unknown("strategy", "or unsupported strategy", strategy, own)
    known = ["max_fevals", "time_limit", *own[strategy].split()]
    for key in rest:
        if key not in known:
            raise unknown("strategy_options", f"or unsupported option of {strategy}", key, known)
    budget, seconds = rest.pop("max_fevals", rest.pop("budget", None)), rest.pop("time_limit", None)
    budget = None if budget is None else whole_number(budget, "strategy_options['max_fevals']")
    if strategy == "brute_force":
        return Search("exhaustive", budget, seconds, None)
    if strategy == "random_sample":
        fraction = rest.get("fraction", _DEFAULT_FRACTION)
        if not 0 < fraction <= 1:
            raise InputError(f"strategy_options['fraction']: give a number above 0 and up to 1, not {fraction!r}")
        return Search("random", budget, seconds, fraction if budget is None else None)
    if "popsize" in rest and "maxiter" in rest:
        generations = whole_number(rest.pop("popsize") * rest.pop("maxiter"), "strategy_options['popsize']")
        budget = min(generations, budget or generations)
    if rest:
        warn(f"strategy_options: {', '.join(rest)} changes nothing, since cltune's own search stands in for {strategy}")
    return Search("model", budget or (None if seconds else _DEFAULT_EVALUATIONS), seconds, None)
