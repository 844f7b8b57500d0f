"""Writes lengths in terms of a problem's sizes, so that one space serves every problem."""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any

_MOST_SIZES = 16
_LEAST_SIZE_WITH_A_MARGIN = 65


class Lengths:
    def __init__(self, sizes: Mapping[str, int]) -> None:
        self._sizes = sizes
        #: The arguments for which other sizes would have done as well.
        self.ambiguous: list[str] = []

    def extents(self, given: Sequence[Any], place: str) -> list[Any]:
        """Each number becomes a formula if it can."""
        extents: list[Any] = []
        for extent in given:
            choices = self._choices(extent) if isinstance(extent, int) else [extent]
            if len(choices) > 1:
                self.ambiguous.append(place)
            extents.append(next((choice for choice in choices if choice not in extents), choices[0]))
        return extents

    def product(self, shape: Sequence[int], place: str) -> int | str:
        """The same for the number of elements, where the order of the axes does not matter."""
        factors = Lengths(self._sizes).extents(shape, place)
        if all(isinstance(factor, int) for factor in factors):
            return self.extents([math.prod(shape)], place)[0]  # type: ignore[no-any-return]
        if any(len(self._choices(extent)) not in (1, list(shape).count(extent)) for extent in shape):
            self.ambiguous.append(place)
        words = [word for factor in factors for word in str(factor).split(" * ") if word != "1"]
        names = [word for name in self._sizes for word in words if word == name]
        others = [word if word.isdigit() or len(words) == 1 else f"({word})" for word in words if word not in names]
        return " * ".join([*others, *names])

    def _choices(self, number: int) -> list[Any]:
        """The simplest formulas that give the number, or else the number itself."""
        sizes = dict(itertools.islice(((name, size) for name, size in self._sizes.items() if size > 1), _MOST_SIZES))
        for factors in (1, 2, 3):
            for combine in (itertools.combinations, itertools.combinations_with_replacement):
                products = [
                    names for names in combine(sizes, factors) if math.prod(map(sizes.__getitem__, names)) == number
                ]
                if products:
                    return [" * ".join(names) for names in products]
        for name, size in sizes.items():
            if size >= _LEAST_SIZE_WITH_A_MARGIN and number % size == 0 and 0 < number // size <= 16:
                return [f"{number // size} * {name}"]
            if size >= _LEAST_SIZE_WITH_A_MARGIN and abs(number - size) <= 2:
                return [f"{name} {'+' if number > size else '-'} {abs(number - size)}"]
        return [number]
