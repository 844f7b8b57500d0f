"""A kernel that programs call on their own arrays, and that tunes itself."""

from __future__ import annotations

import json
import os
import threading
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal

from ._bounds import Bounds, exact_lengths, try_short_arrays
from ._buffers import extents_in
from ._call import Call, CudaCall, Signature
from ._cuda import stream_handle
from ._description import Description
from ._errors import InputError, unknown
from ._native import Launcher
from ._options import TuneOptions, native_options, split_options
from ._program import Program
from ._result import Result, as_given
from ._serving import Serving, Settings
from ._tuning import SourceLike

if TYPE_CHECKING:
    from typing_extensions import Unpack

_MOST_PROGRAMS = 64
_MOST_CONTEXTS = 16


class Kernel(Launcher):
    """Launches the best configuration on the caller's arrays, and first tunes a problem unlike any so far.

        axpy = cltune.Kernel(source, "axpy", parameters={"ls": [None, 64]}, global_size="n", local_size="ls",
                             expected=lambda a, x, y: y + a * x)
        axpy(queue, 2.5, dx, dy, n)

    A call also takes arguments by name, and events in `wait_for`. It returns the event of the launch's end.
    A CUDA kernel takes PyTorch's or CuPy's arrays and no queue, as in axpy(2.5, x, y, n), and returns nothing.
    It runs on their current stream, or on `stream`.
    The constructor takes the keywords of tune(). `args` holds only what a call cannot say: local memory, samplers,
    scratch buffers and values that are formulas, which calls leave out, and markers such as cltune.out().
    With `on_miss`, it can launch the best guess or race a few configurations instead of tuning.
    `shipped` names exported databases that are read beside the user's own. Any number of threads may share it.
    """

    def __init__(
        self,
        source: SourceLike,
        kernel: str | None = None,
        *,
        on_miss: Literal["tune", "guess", "race"] = "tune",
        shipped: Iterable[str | os.PathLike[str]] | str | os.PathLike[str] = (),
        **options: Unpack[TuneOptions],
    ) -> None:
        of_space, of_run = split_options(options, "Kernel")
        if on_miss not in ("tune", "guess", "race"):
            raise unknown("on_miss", "choice", on_miss, ("tune", "guess", "race"))
        if "device" in of_run or "stream" in of_space or of_run.get("force"):
            raise InputError(
                "Kernel: it runs on each call's queue and keeps its results, so it takes no device=, stream= or force="
            )
        paths = [os.path.abspath(one) for one in ([shipped] if isinstance(shipped, (str, os.PathLike)) else shipped)]
        settings = Settings(on_miss, native_options(of_run).get("database", ""), paths, of_run)
        signature = Signature(Program(source, kernel, of_space))
        #: The names of a call's arguments after the queue, in order.
        self.names = signature.names
        #: The result of the last tuning that a call started.
        self.result: Result | None = None
        self.__setstate__({"_settings": settings, "_signature": signature, "_bounds": {}})

    def __getstate__(self) -> dict[str, Any]:
        """A copy, or a Kernel in another process, finds its winners again."""
        return {name: value for name, value in vars(self).items() if name not in ("_servings", "_lock", "_as_given")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__init__()
        vars(self).update(state)
        self._settings: Settings
        self._signature: Signature
        self._bounds: dict[tuple[str, ...], Bounds]  # By the names of the sizes.
        self._servings: dict[tuple[Any, ...], Serving] = {}
        self._lock = threading.Lock()
        self._is_cuda = self._signature.program.source.is_cuda

    def _call(self, queue: Any = None, /, *values: Any, wait_for: Iterable[Any] | None = None, **named: Any) -> Any:
        """Takes each call that is new, wrong, or has arguments by name."""
        if not isinstance(wait_for, Iterable | None):
            raise InputError(f"wait_for: give a list of PyOpenCL events, not {type(wait_for).__name__}")
        values, wait_for = self._signature.in_order(values, named), list(wait_for or ())
        event = self._launch((queue, *values), wait_for) if queue is not None and type(queue) is not int else None
        return event if event is not None else self._serve(Call(self._signature, queue, values, wait_for), True)

    def _call_cuda(self, /, *values: Any, stream: Any = None, **named: Any) -> None:
        values, handle = self._signature.in_order(values, named), stream_handle(stream)
        if self._launch((handle, *values), []) is None:
            self._serve(CudaCall(self._signature, handle, values), True)

    def parameters(self, /, *values: Any, **named: Any) -> dict[str, Any]:
        """The configuration that a call with these arguments launches. Like a call, it tunes on a miss."""
        if self._is_cuda:
            values = (stream_handle(named.pop("stream", None)), *values)
        if named:
            values = (*values[:1], *self._signature.in_order(values[1:], named))
        if (found := self._parameters(values)) is None:
            queue, *rest = values or (None,)
            call = (
                CudaCall(self._signature, queue, (*rest,))
                if self._is_cuda
                else Call(self._signature, queue, (*rest,), ())
            )
            found = self._serve(call, False)
        return self._as_given(found)

    def _revisions(self) -> list[str]:
        """The names by which commands find this Kernel's programs."""
        return [f"{one.name}@{one.fingerprint}" for one in self._servings.values()] or [self._signature.program.name]

    def _database(self) -> str:
        return self._settings.database

    def _serve(self, call: Call, launches: bool) -> Any:
        """Describes the call afresh. Returns the launch's event, or without `launches` its configuration."""
        if call.has_no_output:
            return self._serve_nothing(call, launches)
        with self._lock:
            description = Description(
                self._signature.program, call.arguments, call.device if self._is_cuda else call.queue, call.aliases
            )
            serving, sizes = self._serving_for(description, call), description.sizes
            form = call.form(description, serving.launches, [], serving.tunes)
            if form.is_empty(call.values, sizes):
                return self._serve_nothing(call, launches)
            serving.result = None
            exact = list(exact_lengths(call, description))  # Those of `serving`, which a tuning may spell otherwise.
            is_settled = serving.settle(form, call, description)
            self.result = serving.result or self.result
            self._as_given = as_given(description.definition)
            try:
                if short := serving.bounds.short_arrays(call, description):
                    call.finish()
                    try_short_arrays(form, call, description, short)
                serving.bounds.learn(call, description)
                if is_settled:
                    conditions = [*exact, *serving.bounds.conditions(call, description)]
                    self._keep(call.values, call.form(description, serving.launches, conditions, serving.tunes))
                if launches:
                    return form.launch(call.values, call.wait_for, sizes)
                return form.parameters(call.values, sizes, True)
            finally:
                if not is_settled:  # The guess must not pass for a winner in the next call.
                    serving.launches.forget(sizes)

    def _serve_nothing(self, call: Call, launches: bool) -> Any:
        if not launches:
            raise InputError(f"{self._signature.program.name}: this call launches nothing, and has no configuration")
        return call.nothing()

    def _serving_for(self, description: Description, call: Call) -> Serving:
        space, files = description.space_to_launch()
        lengths = [extents_in(entry) for entry in json.loads(space.definition()).get("buffers", {}).values()]
        types = repr([lengths, description.constants])  # A function sees a struct through its dtype.
        key = (*call.handles, space.fingerprint, types, *description.sizes)
        if key not in self._servings:
            while (
                len(self._servings) >= _MOST_PROGRAMS
                or len({one[0] for one in [*self._servings, key]}) > _MOST_CONTEXTS
            ):
                del self._servings[next(iter(self._servings))]
                self._forget_forms()
            bounds = self._bounds.setdefault(tuple(description.sizes), Bounds())
            self._servings[key] = Serving(self._settings, description, space, files, call, bounds)
        return self._servings[key]
