from __future__ import annotations

from pathlib import Path

import numpy as np
import tensorflow as tf

from runtime_tests.support.c_api import c, fails, int64s, take_tensor, type_of
from runtime_tests.support.checks import equal, raises, same, sample

PREFIX = "model"
INDEX, DATA = Path(f"{PREFIX}.index"), Path(f"{PREFIX}.data-00000-of-00001")
SAVED = {
    "dense/kernel": sample(30, 40),
    "dense/bias": sample(40, dtype=np.float64),
    "empty": sample(0, 3),
    "step": np.array(2**40, np.int64),
}


def save() -> None:
    tensors = list(SAVED.values())
    tf.raw_ops.SaveV2(
        prefix=PREFIX, tensor_names=list(SAVED), shape_and_slices=[""] * len(SAVED), tensors=tensors
    )


def _flip(path: Path, position: int) -> None:
    content = bytearray(path.read_bytes())
    content[position] ^= 0xFF
    path.write_bytes(content)


def test_names_dtypes_shapes_and_values() -> None:
    save()
    reader = c.TF_NewCheckpointReader(PREFIX)
    names = [
        c.TF_CheckpointReaderGetVariable(reader, n).decode() for n in range(c.TF_CheckpointReaderSize(reader))
    ]
    equal(sorted(names), sorted(SAVED), "the list of names")
    for name, array in SAVED.items():
        equal(c.TF_CheckpointReaderGetVariableDataType(reader, name), type_of(array), f"the dtype of {name}")
        shape = int64s([-1] * c.TF_CheckpointReaderGetVariableNumDims(reader, name))
        c.TF_CheckpointReaderGetVariableShape(reader, name, shape, len(shape))
        equal(tuple(shape), array.shape, f"the shape of {name}")
        same(take_tensor(c.TF_CheckpointReaderGetTensor(reader, name)), array, name)


def test_a_tensor_outlives_its_reader_and_its_file() -> None:
    save()
    reader = c.TF_NewCheckpointReader(PREFIX)
    tensor = c.TF_CheckpointReaderGetTensor(reader, "dense/kernel")
    c.TF_DeleteCheckpointReader(reader)
    DATA.write_bytes(bytes(DATA.stat().st_size))
    same(take_tensor(tensor), SAVED["dense/kernel"])


def test_missing_files_names_and_wrong_ranks_are_errors() -> None:
    with fails("NOT_FOUND", PREFIX):
        c.TF_NewCheckpointReader(PREFIX)
    save()
    reader = c.TF_NewCheckpointReader(PREFIX)
    equal([c.TF_CheckpointReaderHasTensor(reader, name) for name in ("step", "dense")], [1, 0])
    with fails("NOT_FOUND", "dense"):
        c.TF_CheckpointReaderGetTensor(reader, "dense")
    with fails("INVALID_ARGUMENT", "rank"):
        c.TF_CheckpointReaderGetVariableShape(reader, "dense/kernel", int64s([0]), 1)


def test_damaged_data_is_noticed_and_spares_the_rest() -> None:
    save()
    _flip(DATA, DATA.stat().st_size // 2)
    reader = c.TF_NewCheckpointReader(PREFIX)
    with fails("DATA_LOSS", "[Cc]hecksum"):
        c.TF_CheckpointReaderGetTensor(reader, "dense/kernel")
    same(take_tensor(c.TF_CheckpointReaderGetTensor(reader, "step")), SAVED["step"])


def test_cut_and_missing_data_are_errors() -> None:
    save()
    DATA.write_bytes(DATA.read_bytes()[:100])
    with fails("OUT_OF_RANGE|DATA_LOSS"):
        c.TF_CheckpointReaderGetTensor(c.TF_NewCheckpointReader(PREFIX), "dense/kernel")
    DATA.unlink()
    with fails("NOT_FOUND"):
        c.TF_CheckpointReaderGetTensor(c.TF_NewCheckpointReader(PREFIX), "dense/kernel")


def test_a_damaged_index_is_refused() -> None:
    save()
    whole = INDEX.read_bytes()
    for content in (b"", whole[:-1], whole[:20], bytes(len(whole))):
        INDEX.write_bytes(content)
        with fails("DATA_LOSS|OUT_OF_RANGE"):
            c.TF_NewCheckpointReader(PREFIX)
    INDEX.write_bytes(whole)
    _flip(INDEX, 10)
    with fails("DATA_LOSS"):
        c.TF_NewCheckpointReader(PREFIX)


def test_the_python_reader_sees_an_object_checkpoint() -> None:
    kernel, key = SAVED["dense/kernel"], "kernel/.ATTRIBUTES/VARIABLE_VALUE"
    reader = tf.train.load_checkpoint(tf.train.Checkpoint(kernel=tf.Variable(kernel)).write(PREFIX))
    equal(reader.get_variable_to_shape_map()[key], [30, 40], "the shape")
    same(reader.get_tensor(key), kernel)
    with raises(tf.errors.NotFoundError):
        reader.get_tensor("bias")
    with raises(ValueError, "(?i)shape"):
        tf.train.Checkpoint(kernel=tf.Variable(sample(2))).read(PREFIX)
