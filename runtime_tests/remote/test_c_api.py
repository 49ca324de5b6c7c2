from __future__ import annotations

import numpy as np
import tensorflow as tf

from runtime_tests.support.c_api import c, fails
from runtime_tests.support.checks import equal, same, sample
from runtime_tests.support.cluster import new_cluster, worker_device
from runtime_tests.support.eager import Context, device_name, memory_of, value_of

SQUARE = sample(4, 4)
FIRST, SECOND = worker_device(0), worker_device(1)
_KEEP_ALIVE_SECONDS = 600


def _connected(*, is_async: bool = False) -> Context:
    cluster = new_cluster(localhost=1, worker=2).as_cluster_def()

    def definition(job: str, task: int) -> tuple[bytes, int]:
        server = tf.train.ServerDef(cluster=cluster, job_name=job, task_index=task, protocol="grpc")
        return server.SerializeToString(), server.ByteSize()

    for task in range(2):
        c.TF_ServerStart(c.TF_NewServer(*definition("worker", task)))
    context = Context(is_async=is_async)
    c.TFE_ContextSetServerDef(context.pointer, _KEEP_ALIVE_SECONDS, *definition("localhost", 0))
    return context


def _pass_between_workers(context: Context) -> None:
    matrix = context.put(SQUARE, FIRST)
    product = context.run("MatMul", matrix, matrix, on=FIRST)
    c.TFE_DeleteTensorHandle(matrix)
    total = context.run("AddV2", product, context.put(SQUARE), on=SECOND)
    home = c.TFE_TensorHandleCopyToDevice(total, context.pointer, device_name("cpu"))
    same(context.get(home), SQUARE @ SQUARE + SQUARE)
    equal([memory_of(product), memory_of(total)], [FIRST, SECOND], "the results' devices")


def test_sync_ops_pass_tensors_between_workers() -> None:
    _pass_between_workers(_connected())


def test_async_ops_pass_tensors_between_workers() -> None:
    _pass_between_workers(_connected(is_async=True))


def test_a_variable_lives_on_its_worker() -> None:
    context = _connected()
    first, second = context.variable(SQUARE, on=FIRST), context.variable(-SQUARE, on=SECOND)
    context.run("AssignAddVariableOp", first, context.read(first, on=FIRST), on=FIRST)
    same(value_of(context.read(first, on=FIRST)), 2 * SQUARE)
    same(value_of(context.read(second, on=SECOND)), -SQUARE, "its namesake on the other worker")


def test_a_workers_error_reaches_the_caller() -> None:
    context = _connected()
    index, axis = context.put(np.array([9])), context.put(np.array(0))
    with fails(
        "INVALID_ARGUMENT", "is not in"
    ):  # only the kernel can know, and not the caller's shape inference
        value_of(context.run("GatherV2", context.put(SQUARE), index, axis, on=FIRST))
    equal(
        c.TFE_ContextCheckAlive(context.pointer, FIRST.rpartition("/")[0]), True, "whether the worker lives"
    )
    same(value_of(context.run("Neg", context.put(SQUARE), on=SECOND)), -SQUARE)


def test_unknown_workers_and_bad_definitions_are_refused() -> None:
    context = _connected()
    with fails("INVALID_ARGUMENT", "task:7"):
        context.run("Neg", context.put(SQUARE), on=worker_device(7))
    with fails("INVALID_ARGUMENT", "ServerDef"):
        c.TF_NewServer(b"\xff\xff", 2)
    with fails("INVALID_ARGUMENT", "ServerDef"):
        c.TFE_ContextSetServerDef(context.pointer, _KEEP_ALIVE_SECONDS, b"\xff\xff", 2)
