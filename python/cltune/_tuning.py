"""Tunes a kernel, or a space's file."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from ._command import SHIPPED_SPACES
from ._description import Description
from ._errors import InputError
from ._native import Space, space_from_file
from ._options import RunOptions, TuneOptions, native_options, size_range, split_options, whole_number
from ._program import Program
from ._result import Interrupted, Result
from ._running import Running
from ._stored import stored_program

if TYPE_CHECKING:
    from typing_extensions import Unpack

#: Text, a path, a list of those, or a function of parameters that returns text.
SourceLike: TypeAlias = "str | os.PathLike[str] | Sequence[str | os.PathLike[str]] | Callable[..., str]"

_MOST_RANGES = 6
_ADVISED = {"measures_ceilings": True}  # A Kernel has nobody to advise.


def tune_space(
    running: Running,
    space: Space,
    description: Description | None,
    sizes: Mapping[str, int],
    ranges: Mapping[str, tuple[int, int]],
) -> Result:
    """Raises Interrupted after Ctrl-C."""
    if len(ranges) > _MOST_RANGES:
        raise InputError(f"{', '.join(ranges)}: at most {_MOST_RANGES} sizes can be ranges")
    summary = running.call(lambda run: run.tune(space, sizes, ranges))
    result = summary and Result(summary, json.loads(space.definition()), description)
    if running.interrupted or not isinstance(result, Result):
        interruption = Interrupted("the results so far are in cltune's database")
        interruption.result = result
        raise interruption
    return result


def tune_description(description: Description, options: Mapping[str, Any], needs_sound_checks: bool = False) -> Result:
    running = Running(description.name, options, description, needs_sound_checks)
    return _with_winner(tune_space(running, description.space(), description, {}, description.ranges))


def _with_winner(result: Result) -> Result:
    _ = result.best
    return result


def tune(source: SourceLike, kernel: str | None = None, **options: Unpack[TuneOptions]) -> Result:
    """Finds the fastest correct configuration of a kernel, and stores every result.

        result = cltune.tune(source, "axpy",
            args={"a": 2.5, "x": x, "y": cltune.inout(y), "n": n},
            parameters={"ls": [None, 32, 64], "WORK": [1, 2, 4]},
            global_size="ceil_div(n, WORK)", local_size="ls",
            expected={"y": y + 2.5 * x})

    A size or a constraint is a number, an expression, or a function that takes sizes and parameters by name.
    The integer arguments are the problem that the results are stored under. The arrays are never changed.
    Raises NoWinner if no configuration is correct, and Interrupted after Ctrl-C.
    """
    of_space, of_run = split_options(options, "tune")
    if not isinstance(of_space.get("args", {}), Mapping):
        raise InputError("args: give a dict from the name of each of the kernel's arguments to its value")
    description = Description(Program(source, kernel, of_space), of_space.get("args", {}))
    stored = stored_program(native_options(of_run).get("database", ""), description.name, description.space())
    if stored and not stored.differences:
        description.buffers.recall(stored.definition.get("buffers", {}))
    return tune_description(description, of_run | _ADVISED)


def run(space: str | os.PathLike[str], sizes: Mapping[str, int | range] | None = None, **options: Any) -> Result:
    """Tunes a space's file, as `cltune run` does: cltune.run("sum.json", n=10**6, time=10).

    A keyword is one of tune()'s options for the run, or else a size or a range of sizes.
    """
    path = os.fspath(space)
    shipped = SHIPPED_SPACES / f"{os.path.basename(path).removesuffix('.json')}.json"
    if not os.path.isfile(path) and os.path.dirname(path) in ("", "search_spaces") and shipped.is_file():
        path = str(shipped)
    loaded = space_from_file(path)
    of_run = {key: value for key, value in options.items() if key in RunOptions.__annotations__}
    given = {**(sizes or {}), **{key: value for key, value in options.items() if key not in of_run}}
    ranges = {name: size_range(value, name) for name, value in given.items() if isinstance(value, range)}
    fixed = {name: ranges[name][1] if name in ranges else whole_number(value, name) for name, value in given.items()}
    return _with_winner(tune_space(Running(loaded.name, of_run | _ADVISED, None), loaded, None, fixed, ranges))
