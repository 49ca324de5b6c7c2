import ctypes
from pathlib import Path

import tensorflow as tf

from runtime_tests.filesystem.reading import BLOCK, CONTENT, check_reads
from runtime_tests.support.c_api import c, fails
from runtime_tests.support.checks import equal, raises


class _Statistics(ctypes.Structure):
    _fields_ = (("length", ctypes.c_int64), ("modified", ctypes.c_int64), ("is_directory", ctypes.c_bool))


def test_reads_across_blocks_and_past_the_end_in_each_scheme() -> None:
    for path in ("plain", f"file://{Path.cwd()}/named", "ram://kept"):
        with tf.io.gfile.GFile(path, "wb") as file:
            file.write(CONTENT)
        check_reads(path)


def test_a_line_that_crosses_a_block() -> None:
    lines = ["a" * (BLOCK - 3) + "\n", "across\n", "\n", "no newline"]
    Path("lines").write_text("".join(lines))
    with tf.io.gfile.GFile("lines") as file:
        equal([len(line) for line in file], [len(line) for line in lines], "the lines' lengths")
        equal(file.readline(), "", "a line past the end")
        with raises(tf.errors.OutOfRangeError):
            file.seek(2 * BLOCK)


def test_records_across_buffers_and_a_cut_one() -> None:
    records = [CONTENT[:size] for size in (0, 1, 63, 64, 65, 1000)]
    with tf.io.TFRecordWriter("records") as writer:
        for record in records:
            writer.write(record)
    equal(list(tf.data.TFRecordDataset("records", buffer_size=64).as_numpy_iterator()), records)
    Path("records").write_bytes(Path("records").read_bytes()[:-10])
    with raises(tf.errors.DataLossError, "truncated record"):
        list(tf.data.TFRecordDataset("records", buffer_size=64))


def test_writing_and_deleting_through_the_c_api() -> None:
    file, facts = ctypes.c_void_p(), _Statistics()
    c.TF_CreateDir("folder")
    c.TF_NewWritableFile("folder/file", ctypes.byref(file))
    for part in (b"one\0", b"", b"two"):
        c.TF_AppendWritableFile(file, part, len(part))
    c.TF_CloseWritableFile(file)
    equal(Path("folder/file").read_bytes(), b"one\0two", "the content")
    c.TF_FileStat("folder/file", ctypes.byref(facts))
    equal((facts.length, facts.is_directory), (7, False), "what stat gave")
    with fails("ALREADY_EXISTS"):
        c.TF_CreateDir("folder")
    with fails("FAILED_PRECONDITION"):
        c.TF_DeleteDir("folder")
    c.TF_DeleteFile("folder/file")
    with fails("NOT_FOUND"):
        c.TF_FileStat("folder/file", ctypes.byref(facts))
    with fails("UNIMPLEMENTED", "nowhere"):
        c.TF_FileStat("nowhere://file", ctypes.byref(facts))
