"""Keeps a Kernel from launching on arrays that are too short.

Nothing says how long an array must be, so earlier calls are the evidence: see _lengths.py. An array that is shorter
than they suggest is either a mistake or proof of a wrong guess. Launches on padded copies tell which.
"""

from __future__ import annotations

import collections
import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arrays import array_of
from ._call import Call
from ._description import Description
from ._elements import BFLOAT16, SCALARS, Element
from ._errors import InputError
from ._lengths import formulas_below, formulas_in
from ._native import Form, evaluate


def _lengths_in(call: Call, description: Description) -> dict[str, int]:
    """The number of elements in each of the call's arrays whose length no marker states as a formula."""
    buffers = description.buffers.by_name
    guessed = [name for name in call.by_name if name in buffers and buffers[name].needed]
    sizes = {name: buffers[name].entry.get("size") for name in guessed}
    return {name: evaluate(str(size), description.sizes) for name, size in sizes.items() if size}


class Bounds:
    """For each array, the formulas that its length has never been below. One that it has is never taken again."""

    def __init__(self) -> None:
        self._held: dict[str, list[str]] = collections.defaultdict(list)
        self._refuted: set[tuple[str, str]] = set()

    def _add(self, name: str, formulas: Iterable[str]) -> None:
        held = self._held[name]
        is_first = not held  # A number says little where a formula is known.
        held += [
            one
            for one in dict.fromkeys(formulas)
            if one not in held and (name, one) not in self._refuted and (is_first or not one.isdigit())
        ]

    def add_stored(self, buffers: Mapping[str, Any], sizes: Mapping[str, int]) -> None:
        for name, entry in buffers.items():
            self._add(name, [str(entry["size"])] if formulas_in(entry.get("size"), sizes) else [])

    def short_arrays(self, call: Call, description: Description) -> dict[str, int]:
        """The call's arrays that are shorter than a formula, each with the number of elements that would do."""
        lengths = _lengths_in(call, description)
        enough = {name: max([0, *(evaluate(one, description.sizes) for one in self._held[name])]) for name in lengths}
        return {name: enough[name] for name in lengths if lengths[name] < enough[name]}

    def learn(self, call: Call, description: Description) -> None:
        """Takes note that the call's arrays are long enough."""
        for name, length in _lengths_in(call, description).items():
            self._refuted |= {(name, one) for one in self._held[name] if evaluate(one, description.sizes) > length}
            self._held[name] = [one for one in self._held[name] if (name, one) not in self._refuted]
            own = str(description.buffers.by_name[name].entry["size"])
            self._add(name, [own, *(formulas_below(length, description.sizes) if own.isdigit() else [])])
            self._held[name] = self._held[name] or [str(length)]

    def conditions(self, call: Call, description: Description) -> Iterator[str]:
        """What a later call's arrays must meet to need no trial."""
        for name in _lengths_in(call, description):
            k, item = list(call.by_name).index(name), description.buffers.by_name[name].typed().dtype.itemsize
            yield from (f"bytes_{k} >= {item} * ({formula})" for formula in self._held[name])


def exact_lengths(call: Call, description: Description) -> Iterator[str]:
    """The conditions under which the guesses that this call's launch depends on are right for a later call."""
    yield from description.buffers.numbers.conditions
    for k, (name, value) in enumerate(call.by_name.items()):
        one = description.buffers.by_name.get(name)
        if not (one and one.needed and description.program.reads_lengths):
            continue
        if "image" in one.entry:
            yield f"bytes_{k} == {value.size} and [{', '.join(map(str, one.entry['image']))}] == {list(value.shape)}"
        else:
            yield f"bytes_{k} // {one.typed().dtype.itemsize} == {one.entry['size']}"


def too_short(description: Description, short: Mapping[str, int], evidence: str) -> InputError:
    arguments = [description.buffers.by_name[name] for name in short]
    lengths = ", ".join(
        f"{one.place} has {evaluate(str(one.entry['size']), description.sizes):,} elements, where earlier calls "
        f"suggest {short[one.name]:,}"
        for one in arguments
    )
    return InputError(f"{lengths}; at {description.sizes} that is too short, since {evidence}")


def try_short_arrays(form: Form, call: Call, description: Description, short: Mapping[str, int]) -> None:
    """Raises InputError if a launch writes beyond those arrays, or if its results depend on what lies there."""
    buffers = {name: one for name, one in description.buffers.by_name.items() if name in call.by_name}
    if any(count * buffers[name].typed().dtype.itemsize > call.largest_buffer for name, count in short.items()):
        raise too_short(description, short, "no buffer could hold that many")

    def outputs_with(sign: int) -> list[bytes]:
        copies, starts = dict(call.by_name), {}
        for name, one in buffers.items():
            assert one.array is not None
            data = one.array.read()
            data = (one.typed().convert(data, name) if one.array.dtype == BFLOAT16 else data).ravel("K").view(np.uint8)
            padding = _padding(one.typed(), short[name], sign)[len(data) :] if name in short else data[:0]
            starts[name] = padding.tobytes()
            copies[name] = call.copy_of(name, np.concatenate([data, padding]))
        call.finish()
        form.launch((call.queue, *copies.values()), [], description.sizes)
        call.finish()
        left = {name: array_of(copies[name], name, Element(), call.queue).read().tobytes() for name in buffers}
        if written := {name: short[name] for name in short if not left[name].endswith(starts[name])}:
            raise too_short(description, written, "the launch writes beyond its end")
        return [left[name].removesuffix(starts.get(name, b"")) for name in call.written if name in left]

    # A kernel whose results vary by themselves, as with atomics, shows nothing by them.
    first, second = outputs_with(1), outputs_with(-1)
    if first != second and [first, second] == [outputs_with(1), outputs_with(-1)]:
        raise too_short(description, short, "the results depend on what lies beyond its end")


def _padding(element: Element, count: int, sign: int) -> NDArray[np.uint8]:
    """Integers may be indices, so they stay small. Floats are large enough to show in a sum, a minimum or a maximum."""
    dtype = np.dtype(np.uint32) if element.fields else SCALARS[element.scalar]
    length = count * element.dtype.itemsize
    value = sign * 30_000 if element.is_floating else max(sign, 0)
    if element.scalar == "bfloat16":
        value = Element("bfloat16").convert(np.array([value]), "")[0]
    return np.full(math.ceil(length / dtype.itemsize), value, dtype).view(np.uint8)[:length]
