"""Kernel Tuner's calls for OpenCL and CUDA, on cltune's engine. In a script, change only the import."""

from . import file_utils, strategies, util
from ._from_files import tune_cache, tune_kernel_T1
from ._run_kernel import run_kernel
from ._tune_kernel import tune_kernel
from .integration import create_device_targets, store_results

__all__ = ["create_device_targets", "file_utils", "run_kernel", "store_results", "tune_cache", "tune_kernel"]
__all__ += ["strategies", "tune_kernel_T1", "util"]
