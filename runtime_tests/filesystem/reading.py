from __future__ import annotations

import tensorflow as tf

from runtime_tests.support.checks import equal

BLOCK = 512 * 1024  # what GFile buffers
SIZE = 2 * BLOCK + 100
CONTENT = (bytes(range(251)) * (SIZE // 251 + 1))[:SIZE]


def check_reads(path: str) -> None:
    """Up to, across and past each boundary, forwards and backwards, in a file that holds `CONTENT`."""
    spans = [
        (0, 1),
        (BLOCK - 1, 1),
        (BLOCK - 1, 2),
        (BLOCK, BLOCK),
        (7, 2 * BLOCK),
        (SIZE - 5, 50),
        (SIZE, 1),
        (3, 0),
    ]
    with tf.io.gfile.GFile(path, "rb") as file:
        equal(file.size(), SIZE, "the size")
        for offset, length in spans:
            file.seek(offset)
            expected = CONTENT[offset : offset + length]
            assert file.read(length) == expected, f"wrong value: {length} bytes at {offset} differ"
            equal(file.tell(), offset + len(expected), "the position")
    assert tf.io.read_file(path).numpy() == CONTENT, "wrong value: the whole file differs"
