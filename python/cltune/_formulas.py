"""Writes the caller's numbers and functions as a space's expressions.

A stored space then needs no Python: the command line and applications can work out its launches and constraints.
"""

from __future__ import annotations

import itertools
import math
import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ._errors import InputError, raised
from ._functions import Function, function_of
from ._symbols import Untraceable, evaluate, spell, trace

_COMPARED_POINTS = 300
_MOST_TABLE_ENTRIES = 90_000
_MOST_CHARACTERS = 100_000


class _Values(Mapping[str, Any]):
    """Records which names a function reads."""

    def __init__(self, names: Sequence[str], value_of: Callable[[str], Any], read: dict[str, None]) -> None:
        self._names, self._value_of, self._read = names, value_of, read

    def __getitem__(self, name: str) -> Any:
        if name not in self._names:
            raise KeyError(name)
        self._read[name] = None
        return self._value_of(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


def _as_tuple(result: Any) -> tuple[Any, ...]:
    return tuple(result) if isinstance(result, (tuple, list, np.ndarray)) else (result,)


def position_of(name: str, values: Sequence[Any]) -> str:
    """The expression for the position of a parameter's value in its list."""
    return f"sum(_k for _k in range({len(values)}) if {spell(values)}[_k] == {name})"


class Formulas:
    """Knows the names that a function may take, and the values that each can have."""

    def __init__(self) -> None:
        self.parameters: dict[str, list[Any]] = {}
        self.fixed: dict[str, Any] = {}  #: Sizes and constants, with their present values.
        self.unlisted: dict[str, list[Any]] = {}  #: Names whose values are too many to list, with a few examples.

    def one(self, value: Any, place: str, is_condition: bool = False) -> Any:
        """What a space holds for a number, an expression or a function."""
        formulas = self.several(value, place, is_condition)
        if len(formulas) != 1:
            raise InputError(f"{place}: give one value, not {len(formulas)}")
        return formulas[0]

    def several(self, value: Any, place: str, is_condition: bool = False) -> list[Any]:
        """The same for a sequence of them, or a function that returns a sequence."""
        if isinstance(value, (tuple, list)):
            return [self.one(item, f"{place}[{k}]", is_condition) for k, item in enumerate(value)]
        if callable(value):
            function = function_of(value, self._examples(), place)
            return list(self._traced(function) or self._table(function, place, is_condition))
        value = value.item() if isinstance(value, np.generic) else value
        if not isinstance(value, (bool, int, float, str)):
            raise InputError(f"{place}: give a number, an expression or a function, not {type(value).__name__}")
        return [value if not isinstance(value, float) or math.isfinite(value) else repr(value)]

    def _examples(self) -> dict[str, list[Any]]:
        return {name: [value] for name, value in self.fixed.items()} | self.parameters | self.unlisted

    def _traced(self, function: Function) -> tuple[str, ...] | None:
        examples = self._examples()
        try:
            texts = trace(lambda symbol: _as_tuple(function(_Values(function.names, symbol, {}))))
        except (Untraceable, Exception):
            return None
        # A symbol cannot notice `is None` or isinstance, so compare the expressions with the function itself.
        chance = random.Random(0)
        longest = max((len(examples[name]) for name in function.names), default=0)
        for k in range(max(_COMPARED_POINTS, longest)):
            point = {name: chance.choice(values) for name, values in examples.items()}
            point |= {name: values[k] for name, values in examples.items() if k < len(values)}
            try:
                wanted = _as_tuple(function({name: point[name] for name in function.names}))
            except Exception:
                continue  # A constraint may rule these values out.
            try:
                if tuple(evaluate(text, point) for text in texts) != tuple(0 if one is None else one for one in wanted):
                    return None
            except (ArithmeticError, TypeError, SyntaxError):
                return None
        return texts if max(map(len, texts), default=0) < _MOST_CHARACTERS else None

    def _table(self, function: Function, place: str, is_condition: bool) -> list[str]:
        """Lists the function's result for every combination of the parameters that it reads, at the present sizes."""
        read: dict[str, None] = {}
        results, names = self._results(function, read, place)
        while names != [name for name in read if name in self.parameters]:
            results, names = self._results(function, read, place)
        index = "0"
        for name in names:
            values = self.parameters[name]
            index = ("" if index == "0" else f"({index}) * {len(values)} + ") + position_of(name, values)
        width = next(len(result) for result in results if result is not None)
        here = " and ".join(f"{name} == {spell(self.fixed[name])}" for name in read if name in self.fixed)
        texts = []
        for k in range(width):
            if is_condition:
                text = f"'{''.join('1' if result and result[k] else '0' for result in results)}'[{index}] == '1'"
                texts.append(f"{here} and {text}" if here else text)
                continue
            try:
                text = f"{spell([-1 if result is None else result[k] for result in results])}[{index}]"
            except TypeError as error:
                raise InputError(f"{place}: the function's result is wrong: {error}") from None
            texts.append(f"{text} if {here} else -1" if here else text)
        if max(map(len, texts), default=0) > _MOST_CHARACTERS:
            raise self._too_many(place, names)
        return texts

    def _results(
        self, function: Function, read: dict[str, None], place: str
    ) -> tuple[list[tuple[Any, ...] | None], list[str]]:
        """The results over the parameters that are known to be read. Adds any further name to `read`."""
        names = [name for name in read if name in self.parameters]
        if math.prod(len(self.parameters[name]) for name in names) > _MOST_TABLE_ENTRIES:
            raise self._too_many(place, names)
        first = {name: values[0] for name, values in self._examples().items()}
        results: list[tuple[Any, ...] | None] = []
        failure = None
        for values in itertools.product(*(self.parameters[name] for name in names)):
            point = first | dict(zip(names, values, strict=True))
            try:
                results.append(_as_tuple(function(_Values(function.names, point.__getitem__, read))))
            except Exception as error:
                failure = raised(place, error, function.keys, {name: point[name] for name in read})
                failure.__cause__ = error
                if not isinstance(error, (ArithmeticError, ValueError)):
                    raise failure from error
                results.append(None)  # As for a division by a value that another constraint rules out.
        for name in read:
            if name in self.unlisted:
                raise InputError(
                    f"{place}: '{name}' has too many values to call the function with each; apply only arithmetic, "
                    "comparisons, min, max, abs, round, math.ceil and math.floor to it, or give an expression"
                )
        if failure and not any(results) and names == [name for name in read if name in self.parameters]:
            raise failure
        return results, names

    @staticmethod
    def _too_many(place: str, names: Sequence[str]) -> InputError:
        return InputError(
            f"{place}: the function's results for {', '.join(names)} pass the limit of {_MOST_TABLE_ENTRIES:,} values "
            f"or {_MOST_CHARACTERS:,} characters; split it, use only arithmetic and comparisons, or give an expression"
        )
