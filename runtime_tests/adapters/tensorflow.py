from __future__ import annotations

import os
from typing import Any, Callable, Sequence

import tensorflow as tf

ERRORS = (tf.errors.OpError, ValueError)

matmul, tanh, total = tf.matmul, tf.tanh, tf.reduce_sum
to_dlpack, from_dlpack = tf.experimental.dlpack.to_dlpack, tf.experimental.dlpack.from_dlpack


def prepare(device: str) -> None:
    os.environ["TF_FORCE_GPU_ALLOW_GROWTH"] = "true"  # or each test would claim all of the GPU's memory
    tf.config.set_soft_device_placement(False)
    tf.config.experimental.enable_tensor_float_32_execution(False)


def on(device: str) -> Any:
    return tf.device(f"/{device.upper()}:0")


def put(array: Any, device: str) -> Any:
    with on("cpu"):
        return copy(tf.constant(array), device)


def get(tensor: Any) -> Any:
    return tensor.numpy()


def copy(tensor: Any, device: str) -> Any:
    with on(device):
        return tf.identity(tensor)


def device_of(tensor: Any) -> str:
    """Where its memory is, which need not be where its op ran."""
    return str(tf.DeviceSpec.from_string(tensor.backing_device).device_type).lower()


def gradients(function: Callable[..., Any], inputs: Sequence[Any]) -> list[Any]:
    with tf.GradientTape() as tape:
        tape.watch(inputs)
        result = function(*inputs)
    return list(tape.gradient(result, inputs))


def gpu_bytes_in_use() -> int:
    return int(tf.config.experimental.get_memory_info("GPU:0")["current"])
