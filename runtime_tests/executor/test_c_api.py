from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Iterator

import numpy as np

from runtime_tests.support.c_api import c, fails
from runtime_tests.support.checks import equal, same, sample
from runtime_tests.support.eager import Context, execute, host_handle, value_of

SQUARE = sample(4, 4)
MISFIT = "Matrix size-incompatible"


@contextmanager
def _executor(context: Context, *, is_async: bool) -> Iterator[int]:
    previous = c.TFE_ContextGetExecutorForThread(context.pointer)
    executor = c.TFE_NewExecutor(is_async, True, 0)
    c.TFE_ContextSetExecutorForThread(context.pointer, executor)
    yield executor
    c.TFE_ContextSetExecutorForThread(context.pointer, previous)
    c.TFE_DeleteExecutor(executor)
    c.TFE_DeleteExecutor(previous)


def _is_async(context: Context) -> bool:
    executor = c.TFE_ContextGetExecutorForThread(context.pointer)
    answer = bool(c.TFE_ExecutorIsAsync(executor))
    c.TFE_DeleteExecutor(executor)
    return answer


def test_sync_and_async_contexts_agree(device: str) -> None:
    for is_async in (False, True):
        context = Context(device, is_async=is_async)
        equal(_is_async(context), is_async, "whether the executor is async")
        matrix = context.put(SQUARE)
        same(context.get(context.run("MatMul", matrix, matrix, transpose_b=True)), SQUARE @ SQUARE.T)


def test_queued_ops_keep_their_deleted_inputs_alive(device: str) -> None:
    context = Context(device, is_async=True)
    total = context.put(SQUARE)
    for _ in range(200):
        earlier, addend = total, context.put(SQUARE)
        total = context.run("AddV2", earlier, addend)
        c.TFE_DeleteTensorHandle(earlier)
        c.TFE_DeleteTensorHandle(addend)
    same(context.get(total), SQUARE * 201)


def test_executors_can_be_swapped_and_restored(device: str) -> None:
    context = Context(device)
    matrix = context.put(SQUARE)
    with _executor(context, is_async=True) as executor:
        equal(_is_async(context), True, "whether the new executor is async")
        product = context.run("MatMul", matrix, matrix)
        c.TFE_ExecutorWaitForAllPendingNodes(executor)
    equal(_is_async(context), False, "whether the restored executor is async")
    same(context.get(context.run("AddV2", product, matrix)), SQUARE @ SQUARE + SQUARE)


def test_an_executor_belongs_to_one_thread() -> None:
    context = Context()
    with _executor(context, is_async=True), ThreadPoolExecutor(1) as pool:
        equal(pool.submit(_is_async, context).result(), False, "whether another thread's executor is async")


def test_threads_share_a_context(device: str) -> None:
    context = Context(device)

    def work(seed: int) -> None:
        array = sample(8, 8, seed=seed)
        with _executor(context, is_async=bool(seed % 2)):
            for _ in range(20):
                matrix = context.put(array)
                same(context.get(context.run("MatMul", matrix, matrix)), array @ array)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))


def test_a_sync_error_comes_at_once_and_does_not_stay(device: str) -> None:
    context = Context(device)
    matrix = context.put(SQUARE)
    with fails("INVALID_ARGUMENT", MISFIT):
        context.run("MatMul", matrix, context.put(sample(3, 3)))
    same(context.get(context.run("MatMul", matrix, matrix)), SQUARE @ SQUARE)


def test_an_async_error_comes_late_and_stays_until_cleared() -> None:
    """Shape inference cannot foresee this error, so the op must be accepted."""
    context = Context()
    values, index = host_handle(SQUARE), host_handle(np.array([9], np.int32))
    with _executor(context, is_async=True) as executor:
        poisoned = context.run("GatherV2", values, index, host_handle(np.int32(0)))
        with fails("INVALID_ARGUMENT", "is not in"):
            c.TFE_ExecutorWaitForAllPendingNodes(executor)
        with fails("INVALID_ARGUMENT", "is not in"):
            value_of(poisoned)
        with fails("INVALID_ARGUMENT", "is not in"):
            value_of(context.run("Neg", values))
        c.TFE_ExecutorClearError(executor)
        same(value_of(context.run("Neg", values)), -SQUARE)


def test_an_op_can_be_reset_and_used_again(device: str) -> None:
    context = Context(device)
    matrix = context.put(SQUARE)
    op = context.op("Neg", matrix)
    negated = execute(op)[0]
    c.TFE_OpReset(op, "Square", context.device)
    c.TFE_OpAddInput(op, matrix)
    same(context.get(execute(op)[0]), SQUARE * SQUARE)
    same(context.get(negated), -SQUARE, "the first result")


def test_malformed_ops_are_refused() -> None:
    context = Context()
    matrix = context.put(SQUARE)
    with fails("NOT_FOUND", "NoSuchOp"):
        context.run("NoSuchOp")
    with fails("INVALID_ARGUMENT", "inputs"):
        context.run("MatMul", matrix)
    with fails("INVALID_ARGUMENT", "expected to be a float"):
        context.run("MatMul", matrix, context.put(sample(4, 4, dtype=np.float64)))
    with fails("INVALID_ARGUMENT", "Expecting 1 outputs"):
        execute(context.op("Neg", matrix), outputs=0)
    with fails("INVALID_ARGUMENT", "Malformed device"):
        context.run("Neg", matrix, on="not a device")
