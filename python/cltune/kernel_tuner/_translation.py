"""Turns the arguments that tune_kernel and run_kernel share into cltune's."""

from __future__ import annotations

import ast
import inspect
import logging
import numbers
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from .._arguments import Buffer
from .._arrays import is_array
from .._command import ask
from .._errors import DeviceError, InputError
from .._formulas import Formulas, position_of
from .._functions import Function
from .._program import Program, parameter_values
from .._source import Source, is_swapped, space_name

LAUNCH_SECONDS = 120  # Kernel Tuner has no limit, and its scripts size a launch for a GPU.
_AXES = "xyz"
_DEFAULT_BLOCK = (256, 1, 1)
_UNROLLING = re.compile(r"^[ \t]*#[ \t]*pragma[ \t]+unroll[ \t(]+(loop_unroll_factor\w*).*", re.MULTILINE)


def refuse_unsupported(lang: Any, **given: Any) -> None:
    if lang is not None and str(lang).lower() != "opencl":
        raise InputError(f"lang: cltune runs only OpenCL, not {lang}")
    reasons = {
        "observers": "use metrics=, or for energy cltune.tune(objective='energy_mj')",
        "simulation_mode": "use `cltune simulate` on the cache file",
        "parallel": "builds are always parallel; for several devices, use cltune.tune(device='all')",
        "objectives": "combine them in one of the metrics",
    }
    for name, value in given.items():
        if value is not None and value is not False and not (isinstance(value, (list, tuple, dict)) and not value):
            raise InputError(
                f"{name}: cltune does not support this; {reasons.get(name, 'it does not apply to OpenCL')}"
            )


def device_at(platform: int, device: int) -> Any:
    """Kernel Tuner counts platforms as PyOpenCL does, whose loader may order them differently from the system's."""
    try:
        import pyopencl
    except ImportError:
        names = {one["id"]: one["name"] for one in ask("devices", passes_warnings=False)}
        if f"{platform}:{device}" in names:
            return f"{platform}:{device}"
        listed = (f"\n  platform={index.replace(':', ', device=')}: {name}" for index, name in names.items())
        raise DeviceError(
            f"platform={platform}, device={device}: there is no such device; give one of:{''.join(listed)}"
        ) from None
    try:
        return pyopencl.get_platforms()[platform].get_devices()[device]
    except (IndexError, pyopencl.Error):
        raise DeviceError(f"platform={platform}, device={device}: PyOpenCL lists no such device") from None


def set_log_level(level: int | None) -> None:
    if level is not None:
        logging.basicConfig()
        logging.getLogger("cltune").setLevel(level)


def _is_plain_word(value: Any) -> bool:
    return not isinstance(value, str) or re.fullmatch(r"[!#-&(-\[\]-~]+", value) is not None


def _with_lists_for_sets(expression: str) -> str:
    """Expressions have no sets, but after `in` a list means the same. Columns stay, for the messages."""
    try:
        tree = ast.parse(expression.strip(), mode="eval")
    except (SyntaxError, ValueError):
        return expression
    lines = [bytearray(line) for line in expression.strip().encode().splitlines(keepends=True)]
    for comparison in (node for node in ast.walk(tree) if isinstance(node, ast.Compare)):
        last = comparison.comparators[-1]
        if isinstance(comparison.ops[-1], (ast.In, ast.NotIn)) and isinstance(last, (ast.Set, ast.SetComp)):
            assert last.end_lineno and last.end_col_offset
            lines[last.lineno - 1][last.col_offset] = ord("[")
            lines[last.end_lineno - 1][last.end_col_offset - 1] = ord("]")
    return b"".join(lines).decode()


class Translation:
    def __init__(self, kernel: str, source: Any, parameters: Any, block_size_names: Any, compiler_options: Any) -> None:
        if is_swapped(source, kernel):
            raise InputError(
                f"kernel_source: {source!r} looks like a kernel's name; unlike in cltune.tune, the name comes first"
            )
        if not isinstance(parameters, Mapping):
            raise InputError("tune_params: give a dict of lists")
        self.kernel = kernel
        self.parameters = {
            name: parameter_values(values, f"tune_params[{name!r}]") for name, values in parameters.items()
        }
        self.formulas = Formulas()
        self.formulas.parameters = self.parameters
        if isinstance(block_size_names, str) or len(block_size_names or ()) > 3:
            raise InputError("block_size_names: give a list of up to three names")
        self._block_names = [
            *(block_size_names or ()),
            *(f"block_size_{axis}" for axis in _AXES[len(block_size_names or ()) :]),
        ]
        self._flags = [compiler_options] if isinstance(compiler_options, str) else list(compiler_options or ())
        if isinstance(source, (list, tuple)):
            # The files after the first are those that it includes.
            source = source[0]
        self._generator = self.takes_dict(source) if callable(source) else None
        self._source = Source(self._generator or source, "source", self._flags, self.parameters)
        if re.search(r"\b__global__\b", self._source.text) and not self._source.kernels:
            raise InputError("kernel_source: this is CUDA or HIP, and cltune runs only OpenCL")

    def takes_dict(self, code: Callable[..., Any], more: Sequence[str] = ()) -> Function:
        return Function(code, [*self.parameters, *more], takes_mapping=True)

    def restrictions(self, given: Any) -> list[Any]:
        formulas = []
        for one in given if isinstance(given, (list, tuple)) else [] if given is None else [given]:
            if callable(one):
                one = self._restriction_function(one)
            elif isinstance(one, str):
                one = _with_lists_for_sets(one)
            formulas.append(self.formulas.one(one, "restrictions", is_condition=True))
        return formulas

    def _restriction_function(self, code: Callable[..., Any]) -> Callable[..., Any]:
        """It takes a dict, or parameters by name, or all of them in order."""
        names = list(inspect.signature(code).parameters)
        if all(name in self.parameters for name in names):
            return code
        if len(names) == 1:
            return self.takes_dict(code)
        return self.takes_dict(lambda values: code(*values.values()))

    def arguments(self, given: Any, checked: Sequence[bool]) -> dict[str, Any]:
        """An array that is not checked is restored before each launch if the kernel may write it."""
        if not isinstance(given, (list, tuple)):
            raise InputError("arguments: give a list")
        signature = self._source.signature(self.kernel)
        if signature is not None and len(signature) != len(given):
            raise InputError(
                f"arguments: {self.kernel}({', '.join(one.name for one in signature)}) "
                f"takes {len(signature)}, not {len(given)}"
            )
        arguments = {}
        for k, value in enumerate(given):
            name = space_name(signature[k].name) if signature else f"argument_{k}"
            if is_array(value) and (not signature or signature[k].kind != "value"):
                is_written = signature is None or signature[k].written
                value = Buffer(value, "inout" if checked[k] else "scratch" if is_written else "in")
            arguments[name] = value
        return arguments

    def program(self, problem_size: Any, divisors: Sequence[Any], defines: Any, **options: Any) -> Program:
        sizes, groups, block = self._grid(problem_size, divisors)
        macros, in_source = self._macros(defines, groups, block)
        # A compiler's options cannot hold spaces or quotes, so a number chooses among #defines of such values.
        head = ""
        for name, (values, choice) in in_source.items():
            macros[f"cltune_choice_{name}"] = choice
            head += "".join(
                f"#if cltune_choice_{name} == {k}\n#define {name} {value}\n#endif\n" for k, value in enumerate(values)
            )

        def prepared(text: str) -> str:
            # A factor of 0 leaves the unrolling to the compiler.
            return (head and head + "#line 1\n") + _UNROLLING.sub(
                lambda line: f"#if {line[1]} != 0\n{line[0]}\n#endif", text
            )

        generator = self._generator
        source = (
            self.takes_dict(lambda values: prepared(generator(values)))
            if generator
            else prepared(self._source.text) + "\n"
        )
        device_limit = " * ".join(map(str, block)) + " <= device.max_work_group_size"
        options |= {
            "parameters": self.parameters,
            "sizes": sizes,
            "groups": groups,
            "local_size": block,
            "defines": macros,
        }
        options["options"] = [*self._flags, "-D kernel_tuner=1"]
        if "constraints" in options:
            options["constraints"] = [*options["constraints"], device_limit]
        return Program(source, self.kernel, options)

    def _grid(self, problem_size: Any, divisors: Sequence[Any]) -> tuple[dict[str, int], list[str], list[Any]]:
        given = self.takes_dict(problem_size) if callable(problem_size) else problem_size
        extents = self.formulas.several(given.tolist() if isinstance(given, np.ndarray) else given, "problem_size")
        if not 1 <= len(extents) <= 3:
            raise InputError(f"problem_size: give 1 to 3 dimensions, not {len(extents)}")
        sizes: dict[str, int] = {}
        groups, block = [], []
        for k, (name, divisor) in enumerate(zip(self._block_names, divisors, strict=True)):
            block.append(name if name in self.parameters else _DEFAULT_BLOCK[k])
            extent = extents[k] if k < len(extents) else 1
            if isinstance(extent, numbers.Real) and k < len(extents):
                sizes[f"problem_size_{_AXES[k]}"] = int(extents[k])
                extent = f"problem_size_{_AXES[k]}"
            if divisor is None:
                divisor = [name] if name in self.parameters else []
            factors = [
                self.takes_dict(one) if callable(one) else one
                for one in (divisor if isinstance(divisor, (list, tuple)) else [divisor])
            ]
            product = " * ".join(f"({one})" for one in self.formulas.several(factors, f"grid_div_{_AXES[k]}"))
            groups.append(f"ceil(int({extent}) / ({product or 1}))")
        while len(block) > len(extents) and block[-1] == 1:
            del groups[-1], block[-1]
        return sizes, groups, block

    def _macros(
        self, defines: Any, groups: Sequence[str], block: Sequence[Any]
    ) -> tuple[dict[str, Any], dict[str, tuple[Sequence[Any], Any]]]:
        """The macros for the compiler's options, and those for the source, each with its values and their index."""
        macros: dict[str, Any] = {}
        in_source: dict[str, tuple[Sequence[Any], Any]] = {}
        if defines is None:
            for k, name in enumerate(self._block_names):
                macros[f"grid_size_{_AXES[k]}"] = groups[k] if k < len(groups) else 1
                macros[name] = block[k] if k < len(block) else 1
            macros |= {name: name for name in self.parameters}
            # Configurations that differ only in macros that the source never uses share a build.
            if "##" not in self._source.text and not self._generator:
                used = set(re.findall(r"\w+", self._source.text))
                macros = {name: value for name, value in macros.items() if name in used}
        elif not isinstance(defines, Mapping):
            raise InputError("defines: give a dict")
        for name, value in (defines or {}).items():
            if callable(value):
                macros[name] = self.formulas.one(self.takes_dict(value), f"defines[{name!r}]")
            elif isinstance(value, str) and value in self.parameters:
                macros[name] = value
            else:
                in_source[name] = ([value], 0)
        for name, value in list(macros.items()):
            values = self.parameters.get(value, ())
            if not all(map(_is_plain_word, values)):
                in_source[name] = (values, position_of(macros.pop(name), values))
        return macros, in_source
