"""Turns the sizes of one kernel call, or a list of steps, into a space's launch."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ._errors import InputError
from ._formulas import Formulas
from ._lengths import StatedNumbers
from ._source import Source, space_name

_KEYS_IN_A_SPACE = {"global_size": "global", "local_size": "local"}


def steps_in(steps: Any, place: str) -> Iterator[Mapping[str, Any]]:
    """Every step, those in loops too."""
    for step in steps if isinstance(steps, (list, tuple)) else [steps]:
        if not isinstance(step, Mapping):
            raise InputError(f"{place}: a step is a dict, such as {{'kernel': 'add', 'global_size': 'n'}}")
        yield step
        yield from steps_in(step.get("steps", []), place)


def driver_choices(launch: Any, parameters: Sequence[str]) -> list[str]:
    """The parameters that are a local size by themselves. Their value 0 lets the driver choose."""
    sizes = [step.get("local", []) for step in steps_in(launch, "launch")]
    names = [size for each in sizes for size in (each if isinstance(each, list) else [each])]
    return [name for name in parameters if name in names]


class Launch:
    def __init__(self, source: Source, formulas: Formulas, numbers: StatedNumbers, passed: Mapping[str, Any]) -> None:
        """`passed` has each argument as a step's "args" holds it."""
        self._source, self._formulas, self._numbers, self._passed = source, formulas, numbers, passed
        self.constraints: list[str] = []
        self.samplers: dict[str, Any] = {}  #: By the names of their images.
        self.symbols: set[str] = set()

    def steps(self, given: Any, place: str) -> Any:
        if isinstance(given, (list, tuple)):
            return [self.steps(step, f"{place}[{k}]") for k, step in enumerate(given)]
        step: dict[str, Any] = {}
        if "index" in given:
            self._formulas.unlisted[given["index"]] = list(range(8))
        for key, value in given.items():
            here = f"{place}[{key!r}]" if place else key
            key = _KEYS_IN_A_SPACE.get(key, key)
            if key in ("global", "groups", "local"):
                step[key] = self._extents(value, here, is_local=key == "local")
            elif key in ("repeat", "if", "value"):
                step[key] = self._formulas.one(value, here)
            elif key == "steps":
                step[key] = self.steps(value, here)
            elif key == "args":
                step[key] = [self.argument(item, f"{here}[{k}]") for k, item in enumerate(value)]
            elif callable(value):
                raise InputError(f"{here}: this cannot be a function; give it as in a space's file")
            else:
                step[key] = value
        if "kernel" in step and "args" not in step:
            step["args"] = self._by_signature(step["kernel"])
        if "kernel" in step:
            step["args"] = [one for argument in step["args"] for one in self._with_sampler(argument)]
        if not step.get("local", True):
            del step["local"]
        elif "local" in step:
            step["local"] = self._chosen_together(step["local"])
        return step

    def _with_sampler(self, argument: Any) -> list[Any]:
        return (
            [argument, self.samplers[argument]]
            if isinstance(argument, str) and argument in self.samplers
            else [argument]
        )

    def _extents(self, value: Any, place: str, is_local: bool) -> list[Any]:
        if value is None and is_local:
            return []
        extents = self._formulas.several(value, place)
        return extents if is_local else self._numbers.extents(extents)

    def _chosen_together(self, local: Sequence[Any]) -> list[Any]:
        """The driver chooses the local size in every dimension or in none, so a None overrides the other sizes."""
        optional = [size for size in dict.fromkeys(local) if None in self._formulas.parameters.get(size, ())]
        if len(optional) > 1:
            self.constraints.append(" == ".join(f"({size} == 0)" for size in optional))
        return [size if not optional or size in optional else f"({size}) if {optional[0]} else 0" for size in local]

    def argument(self, given: Any, place: str) -> Any:
        if isinstance(given, str):
            return self._passed.get(space_name(given), given)
        if not isinstance(given, Mapping) or len(given) != 1:
            raise InputError(
                f"{place}: give a name from `args`, cltune.local(...), or a typed value such as {{'int': 1}}"
            )
        ((kind, value),) = given.items()
        if kind == "sampler":
            return dict(given)
        if kind == "struct":
            return {kind: [self.argument(field, place) for field in value]}
        formulas = self._formulas.several(value, place)
        return {kind: formulas[0] if len(formulas) == 1 else formulas}

    def _by_signature(self, kernel: str) -> list[Any]:
        signature = None if re.search("[{}]", kernel.partition("<")[0]) else self._source.signature(kernel)
        if signature is None:
            return [argument for name, argument in self._passed.items() if name not in self.symbols]
        for declared in signature:
            if space_name(declared.name) not in self._passed:
                taken = ", ".join(one.name for one in signature)
                raise InputError(f"args: '{declared.name}' is missing; the kernel is {kernel}({taken})")
        shared = [
            one for one in self._passed.values() if self._source.is_cuda and isinstance(one, dict) and "local" in one
        ]
        return [*(self._passed[space_name(declared.name)] for declared in signature), *shared]
