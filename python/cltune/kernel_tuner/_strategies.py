"""Kernel Tuner's strategies, as cltune's strategies and limits."""

from __future__ import annotations

import math
import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from .._errors import InputError, unknown, warn
from .._options import whole_number

_WHOLE_SPACE = 2**62  # With no budget at all, cltune would stop by itself in a large space.
_DEFAULT_FRACTION = 0.1
#: The options that tune one of Kernel Tuner's algorithms, or its listing of the space.
_ALGORITHMS_OPTIONS = """B0 CR F T T_min acq_func alpha batch_size c1 c2 cand_pool constraint_aware cooling
    covariancekernel covariancelengthscale elite_size gamma jump_rate k kappa learner lie_strategy maxiter method
    mutation_chance neighbor no_improvement num_initial order pack_size popsize popsize_times_dimensions random_walk
    randomize restart restart_iter restart_ratio samplingmethod searchspace_construction_options shake_rate
    skopt_kwargs stagn_limit t0 t_decay t_min tabu_factor tabu_size temp0 w x0"""
#: The configurations after which Kernel Tuner 1.5 ends a search that has no max_fevals.
_DEFAULT_LIMITS = {
    **dict.fromkeys(("bayes_opt", "greedy_ils", "greedy_mls", "mls", "ordered_greedy_mls"), 100),
    **dict.fromkeys(("adaptive_tabu_greywolf", "hybrid_vndx"), 5000),
    **dict.fromkeys(("basinhopping", "dual_annealing", "minimize", "skopt"), _WHOLE_SPACE),
    "simulated_annealing": 2760,  # The steps of its default cooling schedule.
}
#: Its default popsize and maxiter, for the searches that end after maxiter generations, whatever max_fevals is.
_DEFAULT_POPULATIONS = {
    "diff_evo": (16, _WHOLE_SPACE),
    "firefly_algorithm": (20, 100),
    "genetic_algorithm": (26, 90),
    "pso": (50, 190),
}
STRATEGIES = ["brute_force", "random_sample", *_DEFAULT_LIMITS, *_DEFAULT_POPULATIONS]


@dataclass(frozen=True)
class Search:
    strategy: str | None  #: With None, cltune chooses a search that suits the limits.
    budget: int | None
    seconds: float | None
    fraction: float | None
    seed: int | None
    has_default_limit: bool = False

    def limit(self, valid: int | None) -> int | None:
        """The most configurations that a call visits, in a space of `valid` ones."""
        # As in the engine, the margin keeps 0.07 of 100 at 7.
        return math.ceil(self.fraction * valid * (1 - 1e-12)) if self.fraction and valid else self.budget

    def visited_among(self, cached: Sequence[str], valid: int | None) -> list[str]:
        """The cached keys, given best first, that count towards the limit: as many as a random sample would hit."""
        limit = self.limit(valid)
        if valid is None or limit is None:
            return []
        if limit >= valid:
            return list(cached)
        hits = [k for k in random.Random(self.seed).sample(range(valid), limit) if k < len(cached)]
        return [cached[k] for k in hits] if self.strategy == "random" else list(cached[: len(hits)])


def _generations_limit(strategy: str, options: dict[str, Any], dimensions: int) -> int:
    """Takes the options that it reads out of `options`."""
    size, generations = (
        whole_number(options.pop(key, default), f"strategy_options[{key!r}]")
        for key, default in zip(("popsize", "maxiter"), _DEFAULT_POPULATIONS[strategy], strict=True)
    )
    if strategy == "diff_evo" and options.pop("popsize_times_dimensions", True):
        size *= max(dimensions, 1)
    elif strategy == "firefly_algorithm":
        size = size * (size - 1) // 2  # In each pair, one firefly moves.
    return max(size * generations, 1)


def search_for(strategy: Any, options: Mapping[str, Any] | None, dimensions: int, seed: int | None = None) -> Search:
    """`dimensions` is the number of parameters that have several values."""
    strategy, rest = strategy or "brute_force", dict(options or {})
    if not isinstance(strategy, str) or strategy not in STRATEGIES:
        raise unknown("strategy", "or unsupported strategy", strategy, STRATEGIES)
    known = ["max_fevals", "time_limit", "budget", "fraction", *_ALGORITHMS_OPTIONS.split()]
    for key in (key for key in rest if key not in known):
        raise unknown("strategy_options", "option", key, known)
    budget, seconds = rest.pop("max_fevals", rest.pop("budget", None)), rest.pop("time_limit", None)
    budget = None if budget is None else whole_number(budget, "strategy_options['max_fevals']")
    if budget == 0:
        raise InputError("strategy_options['max_fevals']: give at least 1")
    if strategy == "brute_force":
        return Search("exhaustive", budget, seconds, None, seed)
    if strategy == "random_sample":
        fraction = rest.get("fraction", _DEFAULT_FRACTION)
        if not 0 < fraction <= 1:
            raise InputError(f"strategy_options['fraction']: give a number above 0 and up to 1, not {fraction!r}")
        return Search("random", budget, seconds, fraction if budget is None else None, seed)
    has_default_limit = budget is None
    if budget is None:
        budget = _DEFAULT_LIMITS.get(strategy, _WHOLE_SPACE)
    if strategy in _DEFAULT_POPULATIONS:
        budget = min(budget, _generations_limit(strategy, rest, dimensions))
    if rest:
        warn(f"strategy_options: {', '.join(rest)} changes nothing, since cltune's own search stands in for {strategy}")
    return Search(None, None if seconds and budget == _WHOLE_SPACE else budget, seconds, None, seed, has_default_limit)
