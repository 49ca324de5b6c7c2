import numpy as np
import tensorflow as tf

from runtime_tests.support.c_api import buffer_of, c, fails
from runtime_tests.support.checks import equal, same, sample
from runtime_tests.support.graphs import Graph, Output, sum_and_product

A, B, C = (sample(3, seed=seed) for seed in range(3))


def test_a_prefix_and_a_default_device() -> None:
    graph, options = Graph(), c.TF_NewImportGraphDefOptions()
    c.TF_ImportGraphDefOptionsSetPrefix(options, "copy")
    c.TF_ImportGraphDefOptionsSetDefaultDevice(options, "/device:CPU:0")
    graph.load(sum_and_product().saved(), options)
    equal(graph.find("sum"), None, "the operation without its prefix")
    same(graph.run({"copy/a": A, "copy/b": B}, "copy/sum"), A + B)
    equal(c.TF_OperationDevice(graph.find("copy/sum")), b"/device:CPU:0", "the device")


def test_mapped_inputs_and_returned_outputs() -> None:
    graph, options, returned = sum_and_product(), c.TF_NewImportGraphDefOptions(), (Output * 1)()
    c.TF_ImportGraphDefOptionsSetPrefix(options, "next")
    for name, source in zip("abc", graph.outputs(["product", "a", "b"])):
        c.TF_ImportGraphDefOptionsAddInputMapping(options, name, 0, source)
    c.TF_ImportGraphDefOptionsAddReturnOutput(options, "product", 0)
    with buffer_of(graph.saved()) as buffer:
        c.TF_GraphImportGraphDefWithReturnOutputs(graph.pointer, buffer, options, returned, 1)
    equal(c.TF_OperationName(returned[0].operation), b"next/product", "the returned operation")
    same(graph.run({"a": A, "b": B, "c": C}, "next/product"), ((A + B) * C + A) * B)


def test_a_control_dependency_reaches_the_imported_sources() -> None:
    graph, options = Graph(), c.TF_NewImportGraphDefOptions()
    graph.add("NoOp", "first")
    c.TF_ImportGraphDefOptionsAddControlDependency(options, graph.find("first"))
    graph.load(sum_and_product().saved(), options)
    equal([c.TF_OperationNumControlInputs(graph.find(name)) for name in ("a", "sum")], [1, 0])


def test_names_clash_unless_they_are_made_unique() -> None:
    graph, options = sum_and_product(), c.TF_NewImportGraphDefOptions()
    with fails("INVALID_ARGUMENT", "already exists"):
        graph.load(graph.saved())
    c.TF_ImportGraphDefOptionsSetUniquifyNames(options, True)
    graph.load(graph.saved(), options)
    same(graph.run({"a_1": A, "b_1": np.negative(B)}, "sum_1"), A - B)


def test_a_refused_import_leaves_the_graph_as_it_was() -> None:
    saved = sum_and_product().saved()
    unknown_op, dangling, cyclic = (tf.compat.v1.GraphDef.FromString(saved) for _ in range(3))
    unknown_op.node[-1].op = "NoSuchOp"
    dangling.node[-1].input[0] = "nowhere"
    cyclic.node[-2].input[0] = "product"
    graph = Graph()
    for damaged in (saved[:-9], *(proto.SerializeToString() for proto in (unknown_op, dangling, cyclic))):
        with fails("INVALID_ARGUMENT|NOT_FOUND"):
            graph.load(damaged)
        equal(graph.find("a"), None, "an operation of the refused graph")
