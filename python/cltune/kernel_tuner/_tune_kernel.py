"""Tunes a kernel, as Kernel Tuner does."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from .._arrays import as_numpy
from .._errors import InputError
from .._options import whole_number
from ._cache import Cache
from ._measuring import Measuring
from ._parameters import Call, listed, lists_of
from ._rows import DURATIONS, Objective, Row, has_failed
from ._simulation import simulate
from ._strategies import search_for
from ._translation import DEFAULT_BLOCK, LAUNCH_SECONDS
from .util import get_config_string


def tune_kernel(
    kernel_name: str,
    kernel_source: Any,
    problem_size: Any,
    arguments: Sequence[Any],
    tune_params: Mapping[str, Any],
    grid_div_x: Any = None,
    grid_div_y: Any = None,
    grid_div_z: Any = None,
    restrictions: Any = None,
    answer: Sequence[Any] | None = None,
    atol: float = 1e-6,
    verify: Callable[..., Any] | None = None,
    verbose: bool = False,
    lang: str | None = None,
    device: int | str = 0,
    platform: int = 0,
    smem_args: Any = None,
    cmem_args: Any = None,
    texmem_args: Any = None,
    compiler: Any = None,
    compiler_options: Sequence[str] | None = None,
    defines: Mapping[str, Any] | None = None,
    log: int | None = None,
    iterations: int = 7,
    block_size_names: Sequence[str] | None = None,
    quiet: bool = False,
    strategy: str | None = None,
    strategy_options: Mapping[str, Any] | None = None,
    cache: Any = None,
    metrics: Mapping[str, Callable[[Any], Any] | str] | None = None,
    simulation_mode: Any = None,
    parallel: Any = None,
    observers: Any = None,
    objective: str | None = None,
    objective_higher_is_better: bool | None = None,
    objectives: Any = None,
    seed: int | None = None,
    timeout: float = LAUNCH_SECONDS,
) -> tuple[list[Row], dict[str, Any]]:
    """Returns a dict for each correct configuration, and a dict that describes the run and has its "best_config"."""
    call, began = Call(**locals()), time.monotonic()
    call.lists = lists = lists_of(tune_params)
    call.answer = None if answer is None else [one if one is None else as_numpy(one) for one in answer] or None
    # Unlike run_kernel, Kernel Tuner's tune_kernel finds the block sizes in any case of letters.
    in_other_case = [name for name in lists if name.lower() in DEFAULT_BLOCK and name not in DEFAULT_BLOCK]
    call.block_size_names = block_size_names or sorted(in_other_case, key=str.lower)
    if objectives:
        if not isinstance(objectives, Mapping) or len(objectives) > 1:
            raise InputError("objectives: give a dict of one objective; combine several in one of the metrics")
        ((objective, objective_higher_is_better),) = objectives.items()
    if whole_number(iterations, "iterations") == 0:
        raise InputError("iterations: give at least 1")
    ranking = Objective(objective, objective_higher_is_better, metrics)
    search = search_for(strategy, strategy_options, sum(len(values) > 1 for values in lists.values()), seed)
    cached, shown = Cache(call, ranking.name), [*lists, "time", ranking.name, *ranking.metrics]
    say: Callable[[str], None] = (lambda text: None) if quiet else print

    def show(row: Row, cause: str = "") -> None:
        if not has_failed(row):
            say(get_config_string(ranking.with_metrics(row), shown, {"time": "ms"}))
        elif verbose:
            print(f"skipping config {get_config_string(row, lists)}: {cause or row.get('__error__')}")

    if simulation_mode:
        keys, environment = simulate(cached, lists, listed(restrictions), search, ranking, say, show)
    else:
        measuring = Measuring(call, cached, search, ranking, show)
        say(f"Using: {measuring.environment['device_name']}")
        keys, environment = measuring.run(), measuring.environment
    if search.strategy == "exhaustive":
        keys.sort(key=lambda key: [values.index(cached.rows[key][name]) for name, values in lists.items()])
    if search.has_default_limit and search.budget == len(keys) < math.prod(map(len, lists.values())):
        say(f"{strategy} ends after {search.budget} configurations; strategy_options can allow more")
    rows = {key: ranking.with_metrics(cached.rows[key]) for key in keys if not has_failed(cached.rows[key])}
    if not simulation_mode:
        cached.write(rows)
    best = min(rows.values(), key=ranking.cost)
    say(f"\nBEST PERFORMING CONFIGURATION FOR OBJECTIVE {ranking.name}:")
    show(best)
    totals = {f"total_{name}": sum(row.get(name, 0) for row in rows.values()) for name in DURATIONS}
    overhead = max(1000 * (time.monotonic() - began) + environment.get("simulated_time", 0) - sum(totals.values()), 0)
    return list(rows.values()), environment | totals | {"overhead_time": overhead, "best_config": best}
