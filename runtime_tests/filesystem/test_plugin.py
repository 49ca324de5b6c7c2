from __future__ import annotations

import ctypes
import gc
import shutil
import subprocess
from pathlib import Path
from unittest import SkipTest

import tensorflow as tf

from runtime_tests.filesystem.reading import SIZE, check_reads
from runtime_tests.support.c_api import ROOT, c, fails, symbol
from runtime_tests.support.checks import equal, raises

LIBRARY = "./plugin.so"


def _build() -> ctypes.CDLL:
    compiler = shutil.which("g++") or shutil.which("clang++")
    if not compiler:
        raise SkipTest("building a plugin needs a C++ compiler")
    if not (ROOT / "include/tensorflow/c/experimental/filesystem/filesystem_interface.h").exists():
        raise SkipTest("this wheel lacks filesystem_interface.h")
    source = Path(__file__).with_name("plugin.cc")
    subprocess.run(
        [compiler, "-shared", "-fPIC", f"-I{ROOT}/include", str(source), "-o", LIBRARY], check=True
    )
    plugin = ctypes.CDLL(LIBRARY)
    set_status = ctypes.cast(symbol("TF_SetStatus"), ctypes.c_void_p)
    ctypes.c_void_p.in_dll(plugin, "set_status").value = set_status.value
    return plugin


def _number(plugin: ctypes.CDLL, name: str) -> ctypes.c_int:
    return ctypes.c_int.in_dll(plugin, name)


def test_registering_adds_each_scheme_once() -> None:
    _build()
    with raises(tf.errors.UnimplementedError, "scheme 'suite' not implemented"):
        tf.io.gfile.stat("suite://host/5")
    c.TF_RegisterFilesystemPlugin(LIBRARY)
    equal(
        [tf.io.gfile.stat(f"{scheme}://host/5").length for scheme in ("suite", "suite2")], [5, 5], "the sizes"
    )
    with fails("ALREADY_EXISTS", "suite"):
        c.TF_RegisterFilesystemPlugin(LIBRARY)
    with raises(tf.errors.NotFoundError, "the plugin has no such file"):
        tf.io.read_file("suite://host/missing")
    with raises(tf.errors.UnimplementedError):
        tf.io.gfile.remove("suite://host/5")


def test_reads_go_through_the_plugin_and_every_file_is_closed() -> None:
    plugin = _build()
    tf.experimental.register_filesystem_plugin(LIBRARY)
    check_reads(f"suite://host/{SIZE}")
    gc.collect()
    assert _number(plugin, "reads").value > 2, "the plugin was not asked for each block"
    equal(_number(plugin, "open_files").value, 0, "the number of open files")


def test_a_plugin_for_another_abi_is_refused() -> None:
    _number(_build(), "abi_offset").value = 1
    with fails("FAILED_PRECONDITION", "ABI"):
        c.TF_RegisterFilesystemPlugin(LIBRARY)
    with raises(tf.errors.UnimplementedError):
        tf.io.gfile.stat("suite://host/5")


def test_what_is_no_plugin_is_refused() -> None:
    Path("text.so").write_text("not a library")
    for path in ("./missing.so", "./text.so", "libm.so.6"):
        with fails("NOT_FOUND"):
            c.TF_RegisterFilesystemPlugin(path)
