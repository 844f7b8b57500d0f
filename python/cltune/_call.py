"""Checks one call of a Kernel, and tells the native launcher what each argument is."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arguments import Buffer
from ._arrays import array_of, is_array, is_null, is_on_device
from ._cuda import CudaDevice, is_on_cuda
from ._description import Description
from ._elements import Element
from ._errors import InputError, unknown
from ._functions import call_for
from ._native import Form, Kind, Launches, overlaps_in
from ._options import whole_number
from ._program import Program, mapping_at
from ._source import space_name


class Signature:
    """What a Kernel's calls give, and what its `args` give for them."""

    def __init__(self, program: Program) -> None:
        self.program = program
        given = {space_name(name): value for name, value in mapping_at(program.options, "args").items()}
        self.given: dict[str, Any] = dict.fromkeys(program.declared) | given
        #: A marker such as cltune.out() only describes a buffer, which each call then gives.
        self.names = [
            name for name, one in self.given.items() if one is None or getattr(one, "access", "scratch") != "scratch"
        ]
        for name, one in given.items():
            if isinstance(one, Buffer) and name not in self.names and is_array(one.contents):
                raise InputError(f"args[{name!r}]: a Kernel makes a scratch buffer itself, so give size=, not an array")

    def in_order(self, values: tuple[Any, ...], named: Mapping[str, Any]) -> tuple[Any, ...]:
        rest = self.names[len(values) :]
        named = {space_name(name): value for name, value in named.items()}
        for name in named:
            if name not in self.names:
                raise unknown(self.program.name, "argument", name, self.names)
            if name not in rest:
                raise InputError(f"args[{name!r}]: the call gives it twice")
        return (*values, *(named[name] for name in rest if name in named))


class Call:
    """A call on PyOpenCL's queue and arrays."""

    def __init__(self, signature: Signature, queue: Any, values: tuple[Any, ...], wait_for: Iterable[Any]) -> None:
        program, names = signature.program, signature.names
        self.queue, self.values, self.wait_for = queue, (queue, *values), list(wait_for)
        self._check_queue(program.name)
        if len(values) != len(names):
            queues = [] if program.source.is_cuda else ["queue"]
            raise InputError(
                f"{program.name}({', '.join([*queues, *names])}) takes {len(names)} arguments"
                f"{' after the queue' * len(queues)}, not {len(values)}"
                + ("" if program.declared else "; the source does not show them, so list each in args=, as None")
            )
        self.by_name = dict(zip(names, values, strict=True))
        self.arguments = dict(signature.given)
        for name, value in self.by_name.items():
            marker = signature.given[name]
            takes_memory = marker or (program.declared[name].is_buffer if name in program.declared else is_array(value))
            self._check(value, f"args[{name!r}]", bool(takes_memory))
            self.arguments[name] = replace(marker, contents=value) if marker and value is not None else value
        outputs = program.outputs_among(signature.given)
        arrays = [name for name, value in self.by_name.items() if is_on_device(value)]
        #: The arrays that a launch may write. Where the source shows nothing, any may be.
        self.written = [
            name
            for name in arrays
            if name in outputs or program.declaration(name).written or not program.has_signatures
        ]
        is_empty = {name: is_null(self.by_name[name]) for name in arrays}
        self.has_no_output = any(is_empty.values()) and all(is_empty[name] for name in self.written)
        self.aliases: dict[str, str] = {}
        for first, second, is_same in overlaps_in(self.values):
            pair = names[first], names[second]
            if written := [name for name in pair if name in (outputs or self.written)]:
                self._add_alias(pair, written, is_same and not program.names_arguments)

    def _check_queue(self, name: str) -> None:
        import pyopencl

        if not isinstance(self.queue, pyopencl.CommandQueue):
            raise InputError(f"{name}: the first argument must be a PyOpenCL queue, not {type(self.queue).__name__}")
        if not all(isinstance(event, pyopencl.Event) for event in self.wait_for):
            raise InputError(f"wait_for: give a list of PyOpenCL events, not {self.wait_for!r}")

    def _check(self, value: Any, place: str, takes_memory: bool) -> None:
        if isinstance(value, (str, Mapping, range, Buffer)) or callable(value) or type(value).__name__ == "LocalMemory":
            raise InputError(f"{place}: give this to Kernel(args=...), and leave it out of the call")
        if is_on_device(value) or (takes_memory and value is not None):
            self._check_memory(value, place)

    def _check_memory(self, value: Any, place: str) -> None:
        if not is_on_device(value) or is_on_cuda(value):
            raise InputError(f"{place}: give a PyOpenCL array, buffer or image, or None, not {type(value).__name__}")
        array_of(value, place, Element())
        if value.context != self.queue.context and not is_null(value):
            raise InputError(f"{place}: it belongs to another context than the queue")

    @property
    def device(self) -> Any:
        return self.queue.device

    @property
    def handles(self) -> tuple[int, int]:
        """Of the context and the device."""
        return self.queue.context.int_ptr, self.queue.device.int_ptr

    @property
    def largest_buffer(self) -> float:
        return float(self.device.max_mem_alloc_size)

    def finish(self) -> None:
        """Waits for the commands that write the call's data, and for the launches so far."""
        self.nothing().wait()
        self.queue.finish()

    def copy_of(self, name: str, data: NDArray[np.uint8]) -> Any:
        """A buffer with those bytes, or an image like the argument's."""
        import pyopencl as cl

        like, flags = self.by_name[name], cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
        if isinstance(like, cl.Image):
            return cl.create_image(self.queue.context, flags, like.format, like.shape, hostbuf=data)
        return cl.Buffer(self.queue.context, flags, hostbuf=data)

    def _add_alias(self, pair: tuple[str, str], written: Sequence[str], can_be_tuned: bool) -> None:
        if len(written) > 1 or not can_be_tuned:
            raise InputError(
                f"args[{pair[0]!r}] and args[{pair[1]!r}]: they overlap, and the launch may write "
                f"{' and '.join(written)}; give one of them a copy. An input may be the very same array as an output "
                "that the source, a marker or expected= shows, unless a step lists arguments"
            )
        self.aliases[pair[pair[0] == written[0]]] = written[0]

    def nothing(self) -> Any:
        """The event of a call that launches nothing."""
        import pyopencl

        events = [event for value in self.by_name.values() for event in getattr(value, "events", ())]
        return pyopencl.enqueue_marker(self.queue, wait_for=[*self.wait_for, *events])

    def form(self, description: Description, launches: Launches, conditions: Sequence[str], declines: bool) -> Form:
        """What launches this call, and later ones with its key that meet the conditions."""
        arguments: list[tuple[Kind, str, str, object]] = []
        program = description.program
        for name, value in self.by_name.items():
            constant = description.constants.get(name)
            if (constant.is_integer if constant else name in description.sizes) and not hasattr(value, "__index__"):
                raise InputError(f"args[{name!r}]: give an integer, not {type(value).__name__}")
            if constant:
                is_number = constant.is_scalar and np.isscalar(value)
                kind = Kind.packed if not is_number else Kind.integer if constant.is_integer else Kind.real
                is_by_name = program.has_signatures and not program.names_arguments and name in program.declared
                arguments.append((kind, name, program.declared[name].name if is_by_name else "", constant.encode))
                continue
            kind = Kind.size if name in description.sizes else Kind.written if name in self.written else Kind.read
            arguments.append((Kind.unused if name in description.redirected else kind, name, "", ()))
        functions, names = description.size_functions, list(self.by_name)
        fixed = {name: getattr(value, "contents", value) for name, value in self.arguments.items() if name not in names}

        def derive(values: tuple[Any, ...]) -> list[int]:
            given = fixed | dict(zip(names, values[1:], strict=True))
            return [whole_number(call_for(name, function, given), name) for name, function in functions.items()]

        stated = {name: str(size) for name, size in description.sizes.items() if name not in (*names, *functions)}
        condition = re.sub(r"\w+", lambda word: stated.get(word[0], word[0]), " and ".join(["True", *conditions]))
        form = Form(launches, arguments, list(functions), condition, declines)
        form.derive, form.launches = derive, launches
        return form


class CudaCall(Call):
    """A call on PyTorch's or CuPy's arrays. Its queue is a stream's handle, or None for the arrays' current stream."""

    def __init__(self, signature: Signature, stream: int | None, values: tuple[Any, ...]) -> None:
        self._name = signature.program.name
        super().__init__(signature, stream, values, ())

    def _check_queue(self, name: str) -> None:
        pass

    def _check_memory(self, value: Any, place: str) -> None:
        if not is_on_cuda(value):
            raise InputError(
                f"{place}: give an array of PyTorch or CuPy on a CUDA device, or None, not {type(value).__name__}"
            )
        array_of(value, place)

    @property
    def device(self) -> CudaDevice:
        return CudaDevice.of(filter(is_on_cuda, self.by_name.values()), self._name)

    @property
    def handles(self) -> tuple[int, int]:
        return 0, self.device.ordinal

    @property
    def largest_buffer(self) -> float:
        return 2.0**34

    def finish(self) -> None:
        self.device.finish()

    def copy_of(self, name: str, data: NDArray[np.uint8]) -> Any:
        return self.device.holding(data)

    def nothing(self) -> None:
        return None
