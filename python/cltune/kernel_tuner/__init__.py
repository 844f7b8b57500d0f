"""Kernel Tuner's calls for OpenCL, on cltune's engine. In a script, change only the import."""

from . import file_utils, util
from ._run_kernel import run_kernel
from ._tune_kernel import tune_kernel

__all__ = ["file_utils", "run_kernel", "tune_kernel", "util"]
