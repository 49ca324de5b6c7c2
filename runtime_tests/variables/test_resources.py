import numpy as np
import tensorflow as tf

from runtime_tests.generic.placing import fetched
from runtime_tests.support.c_api import FLOAT, Deallocator, c, fails, int64s
from runtime_tests.support.checks import equal, eventually, raises, same, sample
from runtime_tests.support.dlpack import aligned
from runtime_tests.support.eager import Context, value_of
from runtime_tests.support.harness import Runtime

VALUES, OTHERS = sample(2, 3), sample(2, 3, seed=1)
GONE = "FAILED_PRECONDITION|NOT_FOUND"


def test_create_assign_read_and_destroy(device: str) -> None:
    context = Context(device)
    variable = context.variable(VALUES)
    same(context.get(context.read(variable)), VALUES)
    context.run("AssignAddVariableOp", variable, context.put(OTHERS))
    same(context.get(context.read(variable)), VALUES + OTHERS)
    context.run("DestroyResourceOp", variable, ignore_lookup_error=False)
    same(value_of(context.run("VarIsInitializedOp", variable)), False, "whether it still exists")
    with fails(GONE, "weights"):
        context.read(variable)
    with fails(GONE, "weights"):
        context.run("DestroyResourceOp", variable, ignore_lookup_error=False)


def test_a_read_is_not_changed_by_later_writes(device: str) -> None:
    context = Context(device, is_async=True)
    variable, step = context.variable(VALUES), context.put(OTHERS)
    reads = []
    for _ in range(10):
        reads.append(context.read(variable))
        context.run("AssignAddVariableOp", variable, step)
    for steps, read in enumerate(reads):
        same(context.get(read), VALUES + steps * OTHERS, f"read {steps}")


def test_handles_with_one_name_share_a_variable() -> None:
    context = Context()
    first, other = context.variable(VALUES, b"shared"), context.variable(VALUES, b"other")
    c.TFE_DeleteTensorHandle(context.variable(OTHERS, b"shared"))
    same(context.get(context.read(first)), OTHERS)
    same(context.get(context.read(other)), VALUES)


def test_destroying_a_variable_frees_its_memory() -> None:
    context, array, deallocator = Context(), aligned(VALUES), Deallocator()
    variable = context.variable(OTHERS)
    tensor = c.TF_NewTensor(
        FLOAT, int64s(array.shape), 2, array.ctypes.data, array.nbytes, deallocator.function, None
    )
    value = c.TFE_NewTensorHandle(tensor)
    context.run("AssignVariableOp", variable, value)
    c.TFE_DeleteTensorHandle(value)
    c.TF_DeleteTensor(tensor)
    equal(len(deallocator.calls), 0, "the number of deallocator calls while it lives")
    context.run("DestroyResourceOp", variable)
    eventually(lambda: len(deallocator.calls), 1, "the number of deallocator calls")


def test_wrong_dtypes_and_shapes_leave_the_value_whole(device: str) -> None:
    context = Context(device)
    variable = context.variable(VALUES)
    with fails("INVALID_ARGUMENT", "wrong dtype"):
        context.run("ReadVariableOp", variable, dtype=tf.float64)
    with fails("INVALID_ARGUMENT", "wrong dtype"):
        context.run("AssignVariableOp", variable, context.put(VALUES.astype(np.float64)))
    with fails("INVALID_ARGUMENT", "shapes must be equal"):
        context.run("AssignAddVariableOp", variable, context.put(sample(5)))
    same(context.get(context.read(variable)), VALUES)


def test_a_handle_of_the_wrong_type_is_refused() -> None:
    context = Context()
    table = context.run(
        "MutableHashTableV2", key_dtype=tf.int64, value_dtype=tf.float32, shared_name=b"table"
    )
    with fails("INVALID_ARGUMENT|FAILED_PRECONDITION", "wrong type"):
        context.read(table)
    with fails("INVALID_ARGUMENT", "wrong type"):
        context.run("LookupTableSizeV2", context.variable(VALUES))
    with fails("INVALID_ARGUMENT", "expected to be a resource"):
        context.read(context.put(VALUES))


def test_an_empty_tensor_of_handles_is_refused() -> None:
    handles = tf.raw_ops.Pack(values=[tf.Variable(VALUES).handle])[:0]
    with raises(tf.errors.OpError):
        tf.raw_ops.ReadVariableOp(resource=handles, dtype=tf.float32)


def test_python_variables_in_a_traced_function(runtime: Runtime, device: str) -> None:
    with runtime.on(device):
        variable = tf.Variable(VALUES)
        double = tf.function(lambda: variable.assign_add(variable).read_value(), autograph=False)
        double()
        same(fetched(runtime, double(), device), 4 * VALUES)
        with raises(ValueError, "[Ss]hape"):
            variable.assign(sample(5))
        same(fetched(runtime, variable.read_value(), device), 4 * VALUES)
