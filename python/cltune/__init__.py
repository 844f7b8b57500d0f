"""An autotuner for OpenCL and CUDA. Start with tune(), or with Kernel in a program that launches kernels."""

from ._arguments import buffer, check, image, inout, local, out, sampler, scratch, symbol
from ._errors import DatabaseError, DeviceError, Error, InputError, NoMatch, TuningWarning
from ._export import export
from ._kernel import Kernel
from ._native import version as _version
from ._result import Advice, Failure, Interrupted, NoWinner, Result, Timing
from ._stored import Winner, best
from ._tuning import run, tune

__version__: str = _version

__all__ = [
    "Advice",
    "DatabaseError",
    "DeviceError",
    "Error",
    "Failure",
    "InputError",
    "Interrupted",
    "Kernel",
    "NoMatch",
    "NoWinner",
    "Result",
    "Timing",
    "TuningWarning",
    "Winner",
    "best",
    "buffer",
    "check",
    "export",
    "image",
    "inout",
    "local",
    "out",
    "run",
    "sampler",
    "scratch",
    "symbol",
    "tune",
]
