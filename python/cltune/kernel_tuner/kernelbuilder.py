"""A kernel of one configuration as a function of NumPy's arrays, as in Kernel Tuner."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from .._arrays import is_array
from .._cuda import is_on_cuda, overwrite
from ._parameters import Call, lists_of
from ._translation import LAUNCH_SECONDS, Translation
from .integration import TuneResults


class PythonKernel:
    """Each call copies the `inputs` to the device, launches once, and returns a list of the `outputs`.

    An argument that is no input keeps what the call before left in it, and an array on the device is changed in place.
    A call takes some milliseconds, so a program that launches often should use cltune.Kernel.
    """

    def __init__(
        self,
        kernel_name: str,
        kernel_string: Any,
        problem_size: Any,
        arguments: Sequence[Any],
        params: Mapping[str, Any] | None = None,
        inputs: Sequence[bool] | None = None,
        outputs: Sequence[bool] | None = None,
        device: int = 0,
        platform: int = 0,
        block_size_names: Sequence[str] | None = None,
        grid_div_x: Any = None,
        grid_div_y: Any = None,
        grid_div_z: Any = None,
        verbose: bool = True,
        lang: str | None = None,
        results_file: Any = None,
    ) -> None:
        unused = ("smem_args", "cmem_args", "texmem_args", "compiler_options", "defines", "log")
        self._keywords = {name: value for name, value in locals().items() if name not in ("self", "unused")}
        self._keywords |= dict.fromkeys(unused) | {"kernel_source": kernel_string, "timeout": LAUNCH_SECONDS}
        self.params, self._held = dict(params or {}), list(arguments)
        self.inputs, self.outputs = inputs or [True] * len(arguments), outputs or [True] * len(arguments)
        if results_file:
            name = self._translation().device["device_name"]
            self.params |= TuneResults(results_file).get_best_config(name, problem_size)

    def _translation(self) -> Translation:
        lists = lists_of({name: [value] for name, value in self.params.items()})
        return Translation(Call(**self._keywords | {"arguments": self._held, "lists": lists}))

    def run_kernel(self, args: Sequence[Any]) -> list[Any]:
        self._held = [
            new if is_input else old for new, old, is_input in zip(args, self._held, self.inputs, strict=True)
        ]
        translation = self._translation()
        translation.load()
        left, printed = translation.with_trials(lambda trials: translation.launch(trials, self.params))
        print(printed, end="")
        for k, array in enumerate(left):
            if is_on_cuda(self._held[k]):
                overwrite(self._held[k], array)
            else:
                self._held[k] = array
        return [one.copy() for one, is_output in zip(left, self.outputs, strict=True) if is_output and is_array(one)]

    def __call__(self, *args: Any) -> list[Any]:
        return self.run_kernel(args)
