"""The dicts that tune_kernel returns."""

from __future__ import annotations

import datetime
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from .._errors import raised
from .._result import Result
from ._cache import Cache

Row = dict[str, Any]

_ERROR_NAMES = {"unfit": "InvalidConfig", "build_failed": "CompilationFailedConfig"}
_DURATIONS = ("compile_time", "verification_time", "benchmark_time", "strategy_time", "framework_time")


def with_metrics(row: Mapping[str, Any], metrics: Mapping[str, Callable[[Any], Any] | str]) -> Row:
    """A metric is a function of the row, or a Python expression of its names. It may use the metrics before it."""
    extended = dict(row)
    for name, metric in metrics.items():
        try:
            extended[name] = eval(metric, dict(extended)) if isinstance(metric, str) else metric(extended)
        except (KeyError, NameError, SyntaxError) as error:
            raise raised(f"metrics[{name!r}]", error, extended) from error
    return extended


def row_of(progress: Mapping[str, Any], names: Sequence[str], iterations: int) -> Row:
    row = {name: progress["parameters"][name] for name in names}
    if progress["status"] == "ok":
        row |= {"time": progress["time_ms"], "times": progress["samples_ms"][-iterations:]}
    else:
        row["time"] = row["__error__"] = _ERROR_NAMES.get(progress["status"], "RuntimeFailedConfig")
    row |= dict.fromkeys(_DURATIONS, 0.0)
    row |= {"compile_time": progress["build_ms"], "benchmark_time": sum(progress["samples_ms"])}
    return row | {"timestamp": str(datetime.datetime.now(datetime.timezone.utc))}


def settle(cache: Cache, fresh: set[str], result: Result) -> None:
    """Takes over what the finals found: better times, and configurations that were not always right."""
    for timing in result.timings:
        if (key := cache.key_of(timing.parameters)) in fresh:
            cache.rows[key]["time"] = timing.time_ms
    for failure in result.failures:
        row = cache.rows.setdefault(cache.key_of(failure.parameters), dict(failure.parameters))
        row["time"] = row["__error__"] = _ERROR_NAMES.get(failure.status, "RuntimeFailedConfig")


def environment_of(result: Result, results: Sequence[Row], iterations: int, compiler_options: Any, began: float) -> Row:
    environment = {"device_name": result.device, "platform_name": result.platform, "driver_version": result.driver}
    totals = {f"total_{key}": sum(row.get(key, 0) for row in results) for key in _DURATIONS}
    overhead = max(1000 * (time.monotonic() - began) - sum(totals.values()), 0)
    return {
        **environment,
        "iterations": iterations,
        "compiler_options": compiler_options,
        **totals,
        "overhead_time": overhead,
    }
