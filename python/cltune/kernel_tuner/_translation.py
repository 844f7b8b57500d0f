"""Turns a script's kernel into a space, and runs it."""

from __future__ import annotations

import contextlib
import functools
import keyword
import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .._arguments import Buffer
from .._arrays import as_numpy, is_array
from .._description import Description
from .._errors import DeviceError, InputError, warn
from .._formulas import Formulas
from .._functions import Function
from .._native import Trials
from .._program import Program
from .._result import Result
from .._running import Running
from .._source import Source, is_swapped, space_name
from .._tuning import tune_space
from ._macros import Macros
from ._parameters import WORD, Call, Values, evaluated, listed

LAUNCH_SECONDS = 120  # Kernel Tuner has no limit, and its scripts size a launch for a GPU.
DEFAULT_BLOCK = {"block_size_x": 256, "block_size_y": 1, "block_size_z": 1}
_RESERVED_NAMES = ("i", "device", "stream", "time_ms", "energy_mj", "error", "ceil", "int", *keyword.kwlist)
_LANGUAGES = {"none": None, "opencl": "opencl", **dict.fromkeys(("cuda", "pycuda", "cupy", "nvcuda"), "cuda")}
_PLACES = {"parameters": "tune_params", "constraints": "restrictions", "launch.groups": "problem_size or grid_div"}
_LEAST_MAPPED_BYTES = 4 << 20  # A script may keep more small outputs than a process may have mappings.
_OF_EVERY_RUN = {"cache": "warm", "progress": False, "keeps_worker": True}


def _device_of(call: Call, language: str) -> dict[str, Any]:
    """Kernel Tuner counts platforms as PyOpenCL does, whose loader may have another order than the system's."""
    if (devices := Running("devices", _OF_EVERY_RUN, None).call(lambda run: run.devices(language))) is None:
        raise KeyboardInterrupt
    devices = [one | one["env"] for one in devices]
    found = [one for one in devices if one["platform"] == call.platform]
    if language == "cuda":
        found = devices
    elif call.platform != 0 or len(found) < len(devices):  # Starting PyOpenCL's drivers takes long.
        with contextlib.suppress(ImportError):
            import pyopencl

            wanted = [(one.name.strip(), one.version) for one in pyopencl.get_platforms()[call.platform :][:1]]
            found = [one for one in devices if (one["platform_name"], one.get("platform_version")) in wanted]
    if isinstance(call.device, str):
        found = [one for one in devices if call.device in one["device_name"]]
    if found := found if isinstance(call.device, str) else found[call.device :]:
        return dict(found[0])
    names = "".join("\n  {platform_name}, device={device}: {device_name}".format(**one) for one in devices)
    raise DeviceError(f"platform={call.platform}, device={call.device}: there is no such device among:{names}")


def _needs_text(values: Sequence[Any]) -> bool:
    """Whether a space cannot list these values, and so lists their text."""
    are_numbers = all(type(one) in (int, float) and abs(one) < 2**63 for one in values)
    return not are_numbers and {type(one) for one in values} not in ({bool}, {str})


def _buffer(array: Any, access: str | None) -> Buffer:
    """Rows of three keep their own type, so that they are not padded for a kernel that takes 3-vectors."""
    array = array.reshape(1) if np.shape(array) == () else array
    has_rows_of_three = isinstance(array, np.ndarray) and array.shape[-1] == 3 and array.dtype.kind in "iuf"
    return Buffer(array, access or "scratch", array.dtype if has_rows_of_three else None)


class _AsGiven(Mapping[str, Any]):
    """A configuration of the space, with the script's names and values. It reads only what it is asked for."""

    def __init__(self, translation: Translation, held: Values) -> None:
        self._names, self._by_text, self._held = translation.names, translation.by_text, held

    def __getitem__(self, name: str) -> Any:
        value = self._held[self._names[name]]
        return self._by_text[name][value] if name in self._by_text else value

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


class Translation:
    def __init__(self, call: Call) -> None:
        self._call, lists, (source, *_) = call, call.lists, listed(call.kernel_source)  # The first includes the rest.
        if str(call.lang).lower() not in _LANGUAGES:
            raise InputError(f"lang: cltune runs kernels in OpenCL and CUDA, not {call.lang}")
        if call.texmem_args:
            raise InputError(
                "texmem_args: CUDA 12 dropped texture references; take a cudaTextureObject_t, "
                "and give cltune.tune a cltune.image"
            )
        if is_swapped(source, call.kernel_name):
            raise InputError(f"kernel_source: {source!r} looks like a kernel's name; here the name comes first")
        if call.log is not None:
            logging.basicConfig()
            logging.getLogger("cltune").setLevel(call.log)
        self._generate = Function(source, list(lists), takes_mapping=True) if callable(source) else None
        language = _LANGUAGES[str(call.lang).lower()]
        self._source = Source(self._generate or source, "source", listed(call.compiler_options), lists, language)
        self.is_cuda = self._source.is_cuda
        for name in (name for name in ("smem_args", "cmem_args") if getattr(call, name) and not self.is_cuda):
            raise InputError(f"{name}: this does not apply to OpenCL")
        self._declared = {space_name(one.name): one for one in self._source.signature(call.kernel_name) or ()}
        names = list(self._declared) or [f"argument_{k}" for k, _ in enumerate(call.arguments)]
        if not isinstance(call.arguments, (list, tuple)) or len(names) != len(call.arguments):
            raise InputError(f"arguments: give a list of {len(names)}, for {call.kernel_name}({', '.join(names)})")
        self.arguments = dict(zip(names, call.arguments, strict=True))
        by_value = [name for name, one in self._declared.items() if one.kind == "value"]
        arrays = [name for name, one in self.arguments.items() if is_array(one) or isinstance(one, np.ndarray)]
        self.arrays = [name for name in arrays if name not in by_value]
        free = [name for name in lists if name.isidentifier() and name not in (*_RESERVED_NAMES, *names)]
        self.names = {name: name if name in free else f"parameter_{k}" for k, name in enumerate(lists)}  # In the space.
        self.by_text = {name: {str(one): one for one in lists[name]} for name in lists if _needs_text(lists[name])}
        self._formulas = Formulas()
        self._formulas.parameters = {self.names[name]: list(self.by_text.get(name, lists[name])) for name in lists}
        self._formulas.unlisted = {"time_ms": [0.003, 0.7, 250.0], "energy_mj": [0.2, 900.0]}
        self._warn_once, self.device = functools.cache(warn), _device_of(call, self._source.language)

    def as_given(self, held: Values) -> dict[str, Any]:
        return dict(_AsGiven(self, held))

    def as_held(self, given: Values) -> dict[str, Any]:
        return {held: str(given[name]) if name in self.by_text else given[name] for name, held in self.names.items()}

    def formulas(self, code: Callable[..., Any], place: str, *metrics: str, is_condition: bool = False) -> list[Any]:
        """The expressions for a function of the script's dict, which also gets the values of the engine's `metrics`."""
        names = [*self.names.values(), *metrics]
        function = Function(lambda held: code(_AsGiven(self, held), *(held[name] for name in metrics)), names, True)
        return self._formulas.several(function, place, is_condition)

    def _factor(self, given: Any, place: str) -> str:
        """Kernel Tuner cuts the value of a string down to an integer, but not that of a function."""
        if not isinstance(given, str) and not callable(given):
            return str(self._formulas.one(given, place))
        if isinstance(given, str) and {type(one) for one in self._call.lists.get(given, ())} == {int}:
            return self.names[given]
        return f"{'' if callable(given) else 'int'}({self.formulas(functools.partial(evaluated, given), place)[0]})"

    def _extents(self, sizes: dict[str, int]) -> Iterator[str]:
        """A number follows the integer argument that equals it, or else becomes one of `sizes`."""
        given = self._call.problem_size
        if callable(given):
            parts = self.formulas(lambda p: [evaluated(one, p) for one in listed(given(p))], "problem_size")
            yield from (f"int({part})" for part in parts)
        integers = {name: one for name, one in self.arguments.items() if isinstance(one, (int, np.integer))}
        for axis, extent in zip("xyzw", [] if callable(given) else listed(given), strict=False):
            name = next((name for name in integers if integers[name] == extent), f"problem_size_{axis}")
            if not isinstance(extent, str) and integers.pop(name, None) is None:
                sizes[name] = int(extent)
            yield self._factor(extent, "problem_size") if isinstance(extent, str) else name

    def _launch(self, sizes: dict[str, int]) -> dict[str, Any]:
        """The formulas of the grid's three sizes and then of the block's, by their macros' names."""
        call, given, extents = self._call, listed(self._call.block_size_names), list(self._extents(sizes))
        if not 1 <= len(extents) <= 3:
            raise InputError("problem_size: give 1 to 3 dimensions")
        if len({*(names := [*given, *list(DEFAULT_BLOCK)[len(given) :]])}) != 3:
            raise InputError("block_size_names: give a list of up to three different names")
        grid, block = {}, {}
        for axis, extent, name, size in zip("xyz", [*extents, 1, 1], names, DEFAULT_BLOCK.values(), strict=False):
            block[name] = self._factor(name, name) if name in self.names else size
            divisors = getattr(call, place := f"grid_div_{axis}")
            divisors = [name] if divisors is None and name in self.names else listed(divisors)
            product = " * ".join(self._factor(one, place) for one in divisors)
            grid[f"grid_size_{axis}"] = f"ceil({extent} / ({product or 1}))"
        return grid | block

    def load(self, conditions: Sequence[Any] = (), **options: Any) -> None:
        """Makes the space. `options` are those of cltune.tune."""
        call, generate, text, sizes = self._call, self._generate, self._source.text, dict[str, int]()
        launch = self._launch(sizes)
        macros, formulas = Macros(call, text, bool(generate), self.names, launch), list(launch.values())

        def generated(held: Values) -> str:
            given = self.as_given({name: values[0] for name, values in self._formulas.parameters.items()} | dict(held))
            return macros.added_to(generate(given) if generate else text, given)

        varying = [self.names[name] for name in macros.varying]
        source = Function(generated, varying, True) if varying else generated({})
        options |= {"name": call.kernel_name, "parameters": self._formulas.parameters, "defines": macros.options}
        options |= {
            "language": self._source.language,
            "sizes": sizes,
            "groups": formulas[:3],
            "local_size": formulas[3:],
        }
        options["options"] = [one.replace("{", "{{").replace("}", "}}") for one in listed(call.compiler_options)]
        options["options"] += ["-D kernel_tuner=1"] if call.defines is None else []
        options["constraints"] = [*conditions, " * ".join(map(str, formulas[3:])) + " <= device.max_work_group_size"]
        # An array that is not checked is restored before each launch if the kernel may write it.
        access = {name: "scratch" if one.written else "in" for name, one in self._declared.items()}
        access |= dict.fromkeys(options.get("expected", ()), "inout")
        args = self.arguments | {name: _buffer(self.arguments[name], access.get(name)) for name in self.arrays}
        args |= self._shared_and_constant_memory(args)
        kernel = WORD.sub(
            lambda word: f"{{{self.names[word[0]]}}}" if word[0] in self.names else word[0], call.kernel_name
        )
        places = _PLACES | {"check": "verify" if getattr(call, "verify", None) else "answer"}
        self._description = Description(Program(source, kernel, options), args, places=places, formulas=self._formulas)
        self._description.out_marker, self._description.files.tests_judges = None, False
        self.space = self._description.space()

    def _shared_and_constant_memory(self, args: Mapping[str, Any]) -> dict[str, Any]:
        added: dict[str, Any] = {}
        for name, array in (self._call.cmem_args or {}).items():
            if name in args and not np.array_equal(as_numpy(self.arguments[name]), array):
                raise InputError(f"cmem_args: {name!r} is also an argument, with other contents; rename the argument")
            added[name] = replace(_buffer(np.asarray(array), "in"), is_symbol=True)
        if self._call.smem_args:
            if not isinstance(self._call.smem_args, Mapping) or "size" not in self._call.smem_args:
                raise InputError("smem_args: give the bytes of dynamic shared memory, as in {'size': 1024}")
            added["dynamic_shared_memory"] = {"local": self._factor(self._call.smem_args["size"], "smem_args")}
        return added

    def _running(self, **options: Any) -> Running:
        options |= _OF_EVERY_RUN | {
            "device": ("cuda:{device}" if self.is_cuda else "{platform}:{device}").format(**self.device)
        }
        options["timeout"] = self._call.timeout
        # Scripts often check nothing, and mean to. Nor do they say how their arrays would change with the size.
        return Running(self._call.kernel_name, options, self._description, ignored=("no_check", "other_sizes"))

    def tune(self, on_progress: Callable[[dict[str, Any]], None], **options: Any) -> Result:
        running = self._running(**options)
        running.on_progress, running.on_warning = on_progress, self._warn_once
        return tune_space(running, self.space, self._description, {}, {})

    def with_trials(self, work: Callable[[Trials], Any], driver_cache: bool = True) -> Any:
        return self._running().with_trials(self.space, driver_cache, work)

    def launch(self, trials: Trials, values: Values) -> tuple[list[Any], str]:
        """The arguments as one launch leaves them, and what it prints."""
        trial, left = trials.launch(self.as_held(values)), dict(self.arguments)
        if trial["failure"]:
            raise DeviceError(f"{self._call.kernel_name}: {trial['failure'].strip()}")
        for (name, buffer), data in zip(self._description.buffers.by_name.items(), trial["buffers"], strict=True):
            if name not in left:
                continue
            dtype = left[name].dtype if isinstance(left[name], np.ndarray) else None
            data = data if data.size >= _LEAST_MAPPED_BYTES else data.copy()
            left[name] = np.asarray(buffer.shaped(data), dtype).reshape(np.shape(left[name]), order="A")
        return list(left.values()), trial["printed"]
