"""Calls of tune_kernel whose arguments come from a T1 file or a cache file."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .._errors import InputError, unknown
from ._cache import read_cache
from ._json_file import read_json
from ._parameters import WORD, evaluated, listed
from ._rows import has_failed
from ._t1_expressions import require_arithmetic
from ._translation import DEFAULT_BLOCK
from ._tune_kernel import tune_kernel
from .file_utils import get_t4_metadata, get_t4_results, json_path

_TYPES = {"float": "f4", "double": "f8", "half": "f2", "bool": "?"}
_TYPES |= {f"{sign}int{bits}": f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)}
_BUDGETS = {"ConfigurationCount": "max_fevals", "TuningDuration": "time_limit", "ConfigurationFraction": "fraction"}


def tune_cache(cache_path: str | os.PathLike[str], restrictions: Sequence[Any] | None = None, **options: Any) -> Any:
    """Simulates a search among the correct configurations of a cache file."""
    document = read_cache(path := json_path(cache_path))
    try:
        rows, names = document["cache"].values(), document["tune_params_keys"]
        correct = {json.dumps([row[name] for name in names]) for row in rows if not has_failed(row)}
        lists = {name: document["tune_params"][name] for name in names}
        given = {"kernel_name": document["kernel_name"], "problem_size": document["problem_size"], "tune_params": lists}
    except KeyError as error:
        raise InputError(f"cache_path: {path} is no cache file with the key {error}") from None
    conditions = [*listed(restrictions), lambda *values: json.dumps(values) in correct]
    given |= {"kernel_source": "", "arguments": [], **options}
    return tune_kernel(**given, cache=path, restrictions=conditions, simulation_mode=True)


def _argument(entry: Mapping[str, Any], names: Mapping[str, Any], place: str) -> Any:
    if entry["Type"] not in _TYPES:
        raise unknown(f"{place}.Type", "or unsupported type", entry["Type"], _TYPES)
    dtype = np.dtype(_TYPES[entry["Type"]])
    if entry["MemoryType"] == "Scalar":
        return dtype.type(entry["FillValue"])
    if entry["MemoryType"] != "Vector" or entry["FillType"] not in ("Constant", "Random"):
        raise InputError(f"{place}: give a Scalar, or a Vector whose FillType is Constant or Random")
    size = int(evaluated(entry["Size"], names, pastes_strings=False))
    numbers = np.full(size, entry["FillValue"]) if entry["FillType"] == "Constant" else np.random.randn(size)
    return numbers.astype(dtype)


def _lists_of(document: Mapping[str, Any], path: Path) -> dict[str, list[Any]]:
    """The parameters' values. It checks every expression of the file first."""
    kernel, space = document["KernelSpecification"], document["ConfigurationSpace"]
    texts = {one["Name"]: one["Values"] for one in space["TuningParameters"]}
    for name, text in texts.items():
        if isinstance(text, str):
            require_arithmetic(text, (), f"{path}: {name}")
    lists = {name: list(evaluated(text, {})) for name, text in texts.items()}
    sizes = listed([kernel["ProblemSize"], *(kernel.get(f"GridDiv{axis}") for axis in "XYZ")])
    lengths = [one.get("Size") for one in kernel.get("Arguments", ())]
    for text in [*sizes, *lengths, *(one["Expression"] for one in space.get("Conditions", ()))]:
        if isinstance(text, str):
            require_arithmetic(text, lists, str(path))
    # A string value is pasted into a size as text, and could be any code.
    blocks = [name for name in lists if name.lower() in DEFAULT_BLOCK]
    for name in WORD.findall(f"{' '.join(map(str, sizes))} {' '.join(blocks)}"):
        if any(isinstance(value, str) for value in lists.get(name, ())):
            raise InputError(f"{path}: {name}: a size of the launch reads it, so its values must be numbers")
    return lists


def _call_of(document: Mapping[str, Any], path: Path, has_strategy: bool, needs_kernel: bool) -> dict[str, Any]:
    """The keywords of tune_kernel."""
    kernel, space = document["KernelSpecification"], document["ConfigurationSpace"]
    lists = _lists_of(document, path)
    search = {} if has_strategy else document.get("Search", {})
    options = {one["Name"]: one["Value"] for one in search.get("Attributes", ())}
    for budget in document.get("Budget", ()):
        if budget["Type"] not in _BUDGETS:
            raise unknown(f"{path}: Budget", "type", budget["Type"], _BUDGETS)
        options[_BUDGETS[budget["Type"]]] = budget["BudgetValue"]
    files = [folder / kernel["KernelFile"] for folder in (Path(), path.parent, path.parent.parent)]
    names = {**lists, "ProblemSize": kernel["ProblemSize"]}
    entries = kernel["Arguments"] if needs_kernel else ()
    arguments = [_argument(one, names, f"{path}: Arguments[{k}]") for k, one in enumerate(entries)]
    is_cuda = kernel["Language"].lower() == "cuda"
    constant = [(one, array) for one, array in zip(entries, arguments, strict=True) if one.get("MemType") == "Constant"]
    return {
        "kernel_name": kernel["KernelName"],
        "kernel_source": next((file for file in files if file.exists()), files[1]),
        "problem_size": kernel["ProblemSize"],
        "arguments": arguments,
        "cmem_args": {one["Name"]: array for one, array in constant if is_cuda},
        "tune_params": lists,
        "restrictions": [one["Expression"] for one in space.get("Conditions", ())],
        **{f"grid_div_{axis}": kernel.get(f"GridDiv{axis.upper()}") or None for axis in "xyz"},
        "lang": kernel["Language"],
        "device": kernel.get("Device", {}).get("Name", 0),
        "cache": kernel.get("SimulationInput"),
        "strategy": search.get("Name"),
        "strategy_options": options,
    }


def tune_kernel_T1(
    input_filepath: str | os.PathLike[str],
    cache_filepath: str | os.PathLike[str] | None = None,
    objective: str = "time",
    objective_higher_is_better: bool = False,
    simulation_mode: bool = False,
    output_T4: bool = True,
    iterations: int = 7,
    device: int | str | None = None,
    strategy: str | None = None,
    strategy_options: Mapping[str, Any] | None = None,
) -> tuple[Any, Any]:
    """Tunes what a T1 file describes. Returns T4 metadata and results, or without `output_T4` what tune_kernel does."""
    document = read_json(path := Path(input_filepath))
    try:
        call = _call_of(document, path, strategy is not None, not simulation_mode)
    except KeyError as error:
        raise InputError(f"{path}: the key {error} is missing") from None
    except (TypeError, AttributeError, NameError, SyntaxError, ArithmeticError) as error:
        raise InputError(f"{path}: this is no valid T1 file: {error!r}") from error
    given = {"cache": cache_filepath, "device": device, "strategy": strategy}
    call |= {key: value for key, value in given.items() if value is not None}
    call["strategy_options"] = {**(strategy_options or {}), **call["strategy_options"]}
    call |= {"objective": objective, "objective_higher_is_better": objective_higher_is_better}
    results, environment = tune_kernel(**call, simulation_mode=simulation_mode, iterations=iterations, quiet=True)
    if not output_T4:
        return results, environment
    return get_t4_metadata(not simulation_mode), get_t4_results(results, call["tune_params"], objective)
