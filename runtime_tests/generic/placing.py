from __future__ import annotations

from typing import Any, Callable

from runtime_tests.support.checks import equal, same
from runtime_tests.support.harness import Runtime


def fetched(runtime: Runtime, tensor: Any, device: str) -> Any:
    """Its values, once it is seen to lie on the device."""
    equal(runtime.device_of(tensor), device, "the result's device")
    return runtime.get(tensor)


def computed(runtime: Runtime, device: str, function: Callable[..., Any], *arrays: Any) -> Any:
    """The function's values on the device, which must agree with those on the CPU."""
    with runtime.on(device):
        values = fetched(runtime, function(*(runtime.put(array, device) for array in arrays)), device)
    if device != "cpu":
        same(values, computed(runtime, "cpu", function, *arrays), "the result, against the CPU's,", 1e-5)
    return values
