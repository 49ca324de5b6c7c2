from __future__ import annotations

import ctypes
from typing import Any, Sequence

from runtime_tests.support.c_api import FLOAT, c, fails, pointers
from runtime_tests.support.checks import equal, same, sample
from runtime_tests.support.eager import host_handle, value_of

X, Y = sample(3, 3), sample(3, 3, seed=1)


class _Shape(ctypes.Structure):
    _fields_ = (("rank", ctypes.c_int), ("sizes", ctypes.c_void_p))


class _Context:
    """Traces into a function if it has a name, and else executes."""

    def __init__(self, name: str | None = None) -> None:
        self._name, self._ops = name, 0
        if name:
            c.TF_SetTracingImplementation("graphdef")
            self.pointer = c.TF_CreateFunction(name)
        else:
            self.pointer = c.TF_NewEagerExecutionContext(c.TFE_NewContextOptions())

    def parameter(self) -> int:
        return int(c.TF_AddFunctionParameter(self.pointer, FLOAT, _Shape(-1, None)))

    def call(self, kind: str, *inputs: int, outputs: int = 1) -> list[int]:
        op, results = c.TF_NewAbstractOp(self.pointer), c.TF_NewOutputList()
        c.TF_AbstractOpSetOpType(op, kind)
        if self._name:
            self._ops += 1
            c.TF_AbstractOpSetOpName(op, f"op{self._ops}")
        c.TF_OutputListSetNumOutputs(results, outputs)
        c.TF_ExecuteOperation(op, len(inputs), pointers(inputs), results)
        tensors = [c.TF_OutputListGet(results, index) for index in range(c.TF_OutputListNumOutputs(results))]
        c.TF_DeleteOutputList(results)
        c.TF_DeleteAbstractOp(op)
        return tensors

    def finish_into(self, eager: _Context, outputs: Sequence[int]) -> None:
        results = c.TF_NewOutputList()
        for tensor in outputs:
            c.TF_OutputListPushBack(results, tensor)
        function = c.TF_FinalizeFunction(self.pointer, results)
        c.TF_DeleteOutputList(results)
        c.TF_ExecutionContextRegisterFunction(eager.pointer, function)
        c.TF_DeleteAbstractFunction(function)


def _tensor(array: Any) -> int:
    return int(c.TF_CreateAbstractTensorFromEagerTensor(host_handle(array)))


def _computation(context: _Context, x: int, y: int) -> list[int]:
    (total,) = context.call("Add", x, y)
    return [total, *context.call("MatMul", total, y), *context.call("Neg", x)]


def _check(outputs: Sequence[int], x: Any, y: Any) -> None:
    equal(len(outputs), 3, "the number of outputs")
    for position, expected in enumerate((x + y, (x + y) @ y, -x)):
        same(value_of(c.TF_AbstractTensorGetEagerTensor(outputs[position])), expected, f"output {position}")


def _with_function() -> _Context:
    eager, traced = _Context(), _Context("computation")
    traced.finish_into(eager, _computation(traced, traced.parameter(), traced.parameter()))
    return eager


def test_executed_at_once() -> None:
    x, y = _tensor(X), _tensor(Y)
    outputs = _computation(_Context(), x, y)
    c.TF_DeleteAbstractTensor(x)
    c.TF_DeleteAbstractTensor(y)
    _check(outputs, X, Y)


def test_traced_and_then_called_with_two_shapes() -> None:
    eager = _with_function()
    for x, y in ((X, Y), (sample(5, 5), sample(5, 5, seed=2))):
        _check(eager.call("computation", _tensor(x), _tensor(y), outputs=3), x, y)


def test_a_traced_function_checks_its_arguments() -> None:
    eager = _with_function()
    with fails("INVALID_ARGUMENT"):
        eager.call("computation", _tensor(X), outputs=3)
    with fails("INVALID_ARGUMENT", "Incompatible shapes"):
        eager.call("computation", _tensor(X), _tensor(sample(2, 2)), outputs=3)
    _check(eager.call("computation", _tensor(X), _tensor(Y), outputs=3), X, Y)


def test_traced_and_eager_things_do_not_mix() -> None:
    eager, traced = _Context(), _Context("mixed")
    with fails("INVALID_ARGUMENT"):
        c.TF_AbstractTensorGetEagerTensor(traced.parameter())
    with fails("INVALID_ARGUMENT"):
        c.TF_ExecutionContextGetTFEContext(traced.pointer)
    with fails("INVALID_ARGUMENT"):
        eager.parameter()
    with fails("INVALID_ARGUMENT"):
        traced.call("Neg", _tensor(X))


def test_a_traced_op_needs_its_type_once_and_then_its_name() -> None:
    op = c.TF_NewAbstractOp(_Context("misused").pointer)
    with fails("FAILED_PRECONDITION"):
        c.TF_AbstractOpSetOpName(op, "early")
    c.TF_AbstractOpSetOpType(op, "Placeholder")
    c.TF_AbstractOpSetOpName(op, "named")
    with fails("FAILED_PRECONDITION"):
        c.TF_AbstractOpSetOpType(op, "Placeholder")
    with fails("INVALID_ARGUMENT", "No tracing engine"):
        c.TF_SetTracingImplementation("no such engine")
