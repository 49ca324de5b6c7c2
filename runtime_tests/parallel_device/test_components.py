"""The wheels do not export the parallel device's C functions, so these go through its Python class."""

from __future__ import annotations

import gc
from typing import Any, Sequence
from unittest import SkipTest

import numpy as np
import tensorflow as tf

from runtime_tests.support.checks import equal, raises, same, sample
from runtime_tests.support.cluster import connect_to_workers, worker_device
from runtime_tests.support.eager import device_name

PARTS = [sample(2, 2), sample(2, 2, seed=1)]


def _parallel(components: Sequence[str]) -> Any:
    try:
        from tensorflow.python.distribute.parallel_device import parallel_device
    except ImportError as error:
        raise SkipTest(f"this build has no parallel device: {error}") from None
    return parallel_device.ParallelDevice(components)


def _local(device: str = "cpu") -> Any:
    cpu = tf.config.list_physical_devices("CPU")[0]
    tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)
    return _parallel([device_name(device), device_name("cpu", 1)])


def _pack(parallel: Any, parts: Sequence[Any] = PARTS) -> Any:
    return parallel.pack([tf.constant(part) for part in parts])


def _check(parallel: Any, tensor: Any, expected: Sequence[Any]) -> None:
    components = parallel.unpack(tensor)
    equal(tuple(component.backing_device for component in components), parallel.components, "the devices")
    for position, component in enumerate(components):
        same(component, expected[position], f"component {position}")


def test_each_component_computes_on_its_own_device(device: str) -> None:
    parallel = _local(device)
    packed = _pack(parallel)
    with parallel:
        product = tf.matmul(packed, packed)
    _check(parallel, product, [part @ part for part in PARTS])


def test_components_outlive_the_packed_tensor() -> None:
    parallel = _local()
    components = parallel.unpack(_pack(parallel))
    gc.collect()
    for _ in range(8):
        _pack(parallel, [part + 1 for part in PARTS])
    same(components, np.stack(PARTS))


def test_components_may_differ_in_shape() -> None:
    parallel, parts = _local(), [sample(2), sample(5)]
    packed = _pack(parallel, parts)
    with parallel:
        negated = tf.negative(packed)
    _check(parallel, negated, [-part for part in parts])


def test_a_variable_holds_a_value_for_each_component() -> None:
    parallel = _local()
    packed = _pack(parallel)
    with parallel:
        variable = tf.Variable(packed)
        variable.assign_add(packed)
        value = variable.read_value()
    _check(parallel, value, [2 * part for part in PARTS])


def test_wrong_packs_and_implicit_copies_are_refused() -> None:
    parallel = _local()
    with raises(ValueError, "one tensor per component"):
        _pack(parallel, PARTS[:1])
    with raises(tf.errors.OpError):
        _pack(parallel, [PARTS[0], PARTS[1].astype(np.float64)])
    with raises(tf.errors.OpError, "copy a tensor out of a parallel device"):
        _pack(parallel).numpy()


def test_one_components_error_reaches_the_caller_and_does_not_stay() -> None:
    parallel = _local()
    bad, good = _pack(parallel, [PARTS[0], PARTS[1] * np.nan]), _pack(parallel)
    with raises(tf.errors.InvalidArgumentError, "in one component"), parallel:
        tf.debugging.check_numerics(bad, "in one component")
    with parallel:
        negated = tf.negative(good)
    _check(parallel, negated, [-part for part in PARTS])


def test_remote_components() -> None:
    connect_to_workers(2)
    parallel = _parallel([worker_device(0), worker_device(1)])
    packed = _pack(parallel)
    with parallel:
        product = tf.matmul(packed, packed)
    _check(parallel, product, [part @ part for part in PARTS])
