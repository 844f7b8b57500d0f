"""The keywords of tune(), run() and Kernel."""

from __future__ import annotations

import math
import numbers
import operator
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, TypedDict

from ._arguments import Formula
from ._command import PROGRAM, device_selector
from ._errors import InputError, unknown


class RunOptions(TypedDict, total=False):
    """How to tune. All but `progress` are flags of `cltune run`, with the same defaults."""

    device: Any
    time: float | None
    budget: int | None
    auto_stop: bool
    strategy: str | None
    seed: int
    timeout: float
    build_timeout: float | None
    cache: Literal["cold", "warm"]
    force: bool
    whole_launches: bool
    builders: int | None
    guard_bytes: int
    database: str | os.PathLike[str] | None
    progress: bool | None


class SpaceOptions(TypedDict, total=False):
    """What to tune."""

    name: str
    language: Literal["opencl", "cuda"]
    args: Mapping[str, Any]
    parameters: Mapping[str, Iterable[Any] | str]
    global_size: Formula | Sequence[Formula]
    groups: Formula | Sequence[Formula]
    local_size: Formula | Sequence[Formula] | None
    steps: Mapping[str, Any] | Sequence[Mapping[str, Any]]
    expected: Any
    rtol: Formula
    atol: Formula
    constraints: Formula | Sequence[Formula]
    default: Mapping[str, Any]
    sizes: Mapping[str, Any]
    key: Sequence[str]
    variables: Mapping[str, Formula]
    defines: Mapping[str, Formula]
    options: str | Sequence[str]
    stream: Mapping[str, Any]
    check_at: Sequence[Mapping[str, int]]
    allow_races: bool
    bytes: Formula
    flops: Formula
    objective: Formula


class TuneOptions(SpaceOptions, RunOptions, total=False):
    pass


#: What to give in place of each keyword of Kernel Tuner's tune_kernel.
_FOR_KERNEL_TUNERS = {
    "kernel_name": "kernel=",
    "kernel_source": "source=",
    "arguments": "args=, a dict by name",
    "tune_params": "parameters=",
    "problem_size": "global_size= in work-items, or groups=",
    **{f"grid_div_{axis}": "global_size= in work-items, or groups=" for axis in "xyz"},
    "block_size_names": "local_size=",
    "restrictions": "constraints=",
    "answer": "expected=",
    "verify": "expected=cltune.check(verify=...)",
    "compiler_options": "options=",
    "strategy_options": "budget= and time=",
    "max_fevals": "budget=",
    "time_limit": "time=",
    "metrics": "objective=, bytes= or flops=",
    "objective_higher_is_better": "a negated objective=",
    "platform": "device=",
    "quiet": "progress=",
    "verbose": "progress=",
}


def split_options(given: Mapping[str, Any], caller: str) -> tuple[dict[str, Any], dict[str, Any]]:
    """The options of the space, and those of the run. None stands for an option's default."""
    for key in given:
        if key in _FOR_KERNEL_TUNERS:
            raise InputError(f"{caller}: {key}= is Kernel Tuner's keyword; give {_FOR_KERNEL_TUNERS[key]}")
        if key not in TuneOptions.__annotations__:
            raise unknown(caller, "keyword", key, TuneOptions.__annotations__)
    present = {key: value for key, value in given.items() if value is not None}
    of_run = {key: value for key, value in present.items() if key in RunOptions.__annotations__}
    return {key: value for key, value in present.items() if key not in of_run}, of_run


def whole_number(value: Any, place: str) -> int:
    """Also takes 1e6."""
    if type(value) is int and 0 <= value < 2**63:
        return value
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or not 0 <= float(value) < 2**63 or value % 1:
        raise InputError(f"{place}: give a whole number from 0 to 2**63 - 1, not {value!r}")
    return operator.index(math.floor(value))


def size_range(value: range, place: str) -> tuple[int, int]:
    if value.step != 1 or value.start < 1 or value.stop - value.start < 2:
        raise InputError(f"{place}: give a range of at least two sizes from 1 up, with no step, not {value!r}")
    return value.start, whole_number(value.stop - 1, place)


def native_options(given: Mapping[str, Any]) -> dict[str, Any]:
    """Checks the options of a run, and gives them the types that _native.Run takes."""
    options: dict[str, Any] = {"worker": PROGRAM}
    for key, value in given.items():
        if value is None or key == "progress":
            continue
        if key == "device":
            value = device_selector(value)
        elif key == "database":
            if not isinstance(value, (str, os.PathLike)):
                raise InputError(f"database: give a path, not {value!r}")
            value = os.path.abspath(value)
        elif key in ("budget", "seed", "builders", "guard_bytes", "least_samples"):
            value = whole_number(value, key)
        elif key in ("time", "timeout", "build_timeout"):
            if not isinstance(value, numbers.Real) or not 0 < float(value) < 1e9:
                raise InputError(f"{key}: give a positive number of seconds, below 1e9, not {value!r}")
            value = float(value)
        elif key == "cache" and value not in ("cold", "warm"):
            raise unknown(key, "cache mode", value, ("cold", "warm"))
        elif key in ("force", "whole_launches", "auto_stop", "strategy"):
            value = str(value) if key == "strategy" else bool(value)
        options[key] = value
    return options
