from runtime_tests.custom_device.logging_device import NAME, LoggingDevice
from runtime_tests.support.c_api import c, fails
from runtime_tests.support.checks import equal, same, sample
from runtime_tests.support.eager import Context, device_name, memory_of

VALUES = sample(2, 3)
LOG = "the device's log"


def _copied_out(context: Context, handle: int) -> object:
    equal(memory_of(handle), NAME, "the result's device")
    return context.get(c.TFE_TensorHandleCopyToDevice(handle, context.pointer, context.device))


def test_tensors_arrive_and_leave(device: str) -> None:
    context = Context(device)
    logger = LoggingDevice(context)
    handle = context.put(VALUES, NAME)
    equal([c.TFE_TensorHandleDim(handle, axis) for axis in range(c.TFE_TensorHandleNumDims(handle))], [2, 3])
    same(_copied_out(context, handle), VALUES)
    equal(logger.log, ["arrived", "left"], LOG)


def test_ops_execute_there_with_their_attributes(device: str) -> None:
    context = Context(device)
    logger = LoggingDevice(context)
    handle = context.put(VALUES, NAME)
    product = context.run("MatMul", handle, handle, on=NAME, transpose_a=True)
    same(_copied_out(context, product), VALUES.T @ VALUES)
    equal(logger.log, ["arrived", "MatMul", "left"], LOG)


def test_an_unplaced_op_follows_its_input() -> None:
    context = Context()
    logger = LoggingDevice(context)
    context.run("Neg", context.put(VALUES), on="")
    equal(logger.log, [], LOG)
    same(_copied_out(context, context.run("Neg", context.put(VALUES, NAME), on="")), -VALUES)
    equal(logger.log, ["arrived", "Neg", "left"], LOG)


def test_variables_live_there() -> None:
    context = Context()
    logger = LoggingDevice(context)
    variable = context.variable(VALUES, on=NAME)
    same(_copied_out(context, context.read(variable, on=NAME)), VALUES)
    ops = [entry for entry in logger.log if entry.endswith("Op")]
    equal(ops, ["VarHandleOp", "AssignVariableOp", "ReadVariableOp"], LOG)


def test_the_devices_error_reaches_the_caller() -> None:
    context = Context()
    logger = LoggingDevice(context)
    handle = context.put(VALUES, NAME)
    with fails("INVALID_ARGUMENT", "Matrix size-incompatible"):
        context.run("MatMul", handle, handle, on=NAME)
    equal(logger.log, ["arrived", "MatMul"], LOG)


def test_inputs_on_two_custom_devices_are_refused() -> None:
    context, second = Context(), device_name("custom", 1)
    LoggingDevice(context)
    LoggingDevice(context, second)
    with fails("INVALID_ARGUMENT", "CUSTOM:0.*CUSTOM:1|CUSTOM:1.*CUSTOM:0"):
        context.run("AddV2", context.put(VALUES, NAME), context.put(VALUES, second), on="")


def test_bad_and_taken_names_are_refused() -> None:
    context = Context()
    LoggingDevice(context)
    for name, code in (
        ("/device:CUSTOM:0", "INVALID_ARGUMENT"),
        (NAME, "ALREADY_EXISTS"),
        (context.device, "ALREADY_EXISTS"),
    ):
        with fails(code):
            LoggingDevice(context, name)


def test_each_handle_and_the_device_are_deleted_once() -> None:
    context = Context()
    logger = LoggingDevice(context)
    handle = context.put(VALUES, NAME)
    negated = context.run("Neg", handle, on=NAME)
    for alive, doomed in ((2, handle), (1, negated)):
        equal(len(logger.wrapped), alive, "the number of live handles")
        c.TFE_DeleteTensorHandle(doomed)
    equal(logger.wrapped, {}, "what is still alive")
    c.TFE_DeleteContext(context.pointer)
    equal(logger.log, ["arrived", "Neg", "deleted"], LOG)
