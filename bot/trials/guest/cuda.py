"""Asks NVIDIA's driver about this process. As a program, it prints `versions`, or exits with why no GPU can be used."""

from __future__ import annotations

import ctypes
import os
import sys
from typing import Iterator

_DRIVER = "libcuda.so.1"
_CAPABILITY_MAJOR, _CAPABILITY_MINOR = 75, 76


def _devices_in_use() -> Iterator[ctypes.c_int]:
    """Those whose primary context this process has, which all work through CUDA's runtime needs."""
    try:
        driver = ctypes.CDLL(_DRIVER, os.RTLD_NOLOAD)
    except OSError:
        return
    count, device, flags, active = (ctypes.c_int() for _ in range(4))
    driver.cuDeviceGetCount(ctypes.byref(count))  # it stays 0 unless the driver was started
    for ordinal in range(count.value):
        driver.cuDeviceGet(ctypes.byref(device), ordinal)
        driver.cuDevicePrimaryCtxGetState(device, ctypes.byref(flags), ctypes.byref(active))
        if active.value:
            yield device


def has_used_gpu() -> bool:
    return next(_devices_in_use(), None) is not None


def await_gpu() -> None:
    """Waits for the kernels that are still queued, and raises if one failed. Only a later call would have told."""
    for device in _devices_in_use():
        driver, context, words = ctypes.CDLL(_DRIVER), ctypes.c_void_p(), ctypes.c_char_p()
        code = (
            driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), device)
            or driver.cuCtxSetCurrent(context)
            or driver.cuCtxSynchronize()
        )
        if code:
            driver.cuGetErrorString(code, ctypes.byref(words))
            raise RuntimeError(f"CUDA error: {(words.value or b'unknown').decode()}")


def require_driver() -> None:
    """Raises `OSError` unless the driver loads, and gives a context on the first GPU."""
    driver, device, context = ctypes.CDLL(_DRIVER), ctypes.c_int(), ctypes.c_void_p()
    calls = {
        "cuInit": (0,),
        "cuDeviceGet": (ctypes.byref(device), 0),
        "cuDevicePrimaryCtxRetain": (ctypes.byref(context), device),
        "cuDevicePrimaryCtxRelease": (device,),
    }
    for name, arguments in calls.items():
        if code := driver[name](*arguments):
            raise OSError(f"{name} gave error {code}")


def versions() -> tuple[str, str]:
    """The CUDA that the driver supports, and the first GPU's compute capability."""
    driver = ctypes.CDLL(_DRIVER)
    cuda, major, minor = (ctypes.c_int() for _ in range(3))
    driver.cuDriverGetVersion(ctypes.byref(cuda))
    driver.cuDeviceGetAttribute(ctypes.byref(major), _CAPABILITY_MAJOR, 0)
    driver.cuDeviceGetAttribute(ctypes.byref(minor), _CAPABILITY_MINOR, 0)
    return f"{cuda.value // 1000}.{cuda.value % 1000 // 10}", f"{major.value}.{minor.value}"


if __name__ == "__main__":
    try:
        require_driver()
    except OSError as error:
        sys.exit(str(error))
    print(*versions())
