from runtime_tests.checkpoint.test_reader import PREFIX, save
from runtime_tests.support.c_api import c, new_tensor, take_tensor
from runtime_tests.support.checks import raises, sample
from runtime_tests.support.eager import Context, value_of
from runtime_tests.support.graphs import Graph, sum_and_product
from runtime_tests.support.heap import stays_flat

SQUARE = sample(4, 4)


def test_the_meter_notices_one_forgotten_status() -> None:
    stays_flat(lambda: c.TF_DeleteTensor(new_tensor(SQUARE)))
    with raises(AssertionError, "leak"):
        stays_flat(c.TF_NewStatus)


def test_handles_and_ops_on_both_executors(device: str) -> None:
    def step() -> None:
        matrix = context.put(SQUARE)
        product = context.run("MatMul", matrix, matrix)
        context.get(product)
        c.TFE_DeleteTensorHandle(product)
        c.TFE_DeleteTensorHandle(matrix)

    for is_async in (False, True):
        context = Context(device, is_async=is_async)
        stays_flat(step)


def test_executors() -> None:
    stays_flat(lambda: c.TFE_DeleteExecutor(c.TFE_NewExecutor(True, True, 0)), iterations=50)


def test_variables() -> None:
    context = Context()

    def step() -> None:
        variable = context.variable(SQUARE)
        read = context.read(variable)
        value_of(read)
        context.run("DestroyResourceOp", variable)
        c.TFE_DeleteTensorHandle(read)
        c.TFE_DeleteTensorHandle(variable)

    stays_flat(step)


def test_imported_graphs() -> None:
    saved = sum_and_product().saved()

    def step() -> None:
        graph = Graph()
        graph.load(saved)
        c.TF_DeleteGraph(graph.pointer)

    stays_flat(step)


def test_session_runs() -> None:
    graph = sum_and_product()
    with graph.session() as session:
        stays_flat(lambda: graph.step(session, {"a": SQUARE, "b": SQUARE}, "sum"))


def test_checkpoint_readers() -> None:
    save()

    def step() -> None:
        reader = c.TF_NewCheckpointReader(PREFIX)
        take_tensor(c.TF_CheckpointReaderGetTensor(reader, "dense/bias"))
        c.TF_DeleteCheckpointReader(reader)

    stays_flat(step)
