"""As much of CuPy as a Kernel reads, on the stand-in for CUDA's driver."""

import ctypes
import os
import types

import numpy as np

_driver = ctypes.CDLL(os.environ["CLTUNE_TEST_STAND_IN"])
_context = ctypes.c_void_p()
assert (_driver.cuInit(0), _driver.cuDevicePrimaryCtxRetain(ctypes.byref(_context), 0)) == (0, 0)
assert _driver.cuCtxPushCurrent_v2(_context) == 0


def _copy(to, source, size):
    assert _driver.cuCtxPushCurrent_v2(_context) == 0  # CuPy works in any thread.
    assert _driver.cuMemcpyAsync(ctypes.c_void_p(to), ctypes.c_void_p(source), ctypes.c_size_t(size), None) == 0
    assert _driver.cuCtxPopCurrent_v2(ctypes.byref(ctypes.c_void_p())) == 0


class ndarray:
    device = types.SimpleNamespace(id=0)

    def __init__(self, like, address):
        self._like, self.data = like, types.SimpleNamespace(ptr=address, device_id=0)
        self.dtype, self.shape, self.size, self.nbytes = like.dtype, like.shape, like.size, like.nbytes
        self.flags, self._c_contiguous = like.flags, like.flags.c_contiguous

    def __float__(self):
        return float(self.get())

    def __getitem__(self, part):
        return ndarray(self._like[part], self.data.ptr + self._like[part].ctypes.data - self._like.ctypes.data)

    def set(self, host):
        _copy(self.data.ptr, host.ctypes.data, self.nbytes)

    def get(self):
        host = np.empty_like(self._like)
        _copy(host.ctypes.data, self.data.ptr, self.nbytes)
        return host


def asarray(host):
    address = ctypes.c_void_p()
    assert _driver.cuMemAlloc_v2(ctypes.byref(address), ctypes.c_size_t(max(host.nbytes, 1))) == 0
    _copy(address.value, host.ctypes.data, host.nbytes)
    return ndarray(host, address.value)


class _Device:
    def __init__(self, ordinal):
        pass

    def __enter__(self):
        return self

    def __exit__(self, *error):
        return False

    def synchronize(self):
        assert _driver.cuCtxSynchronize() == 0


cuda = types.SimpleNamespace(Device=_Device, get_current_stream=lambda ordinal: types.SimpleNamespace(ptr=0))
