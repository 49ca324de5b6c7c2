"""TensorFlow is imported inside each test, since some must set a variable first."""

from __future__ import annotations

import importlib
import importlib.util
import os
import sys
from pathlib import Path
from typing import Any
from unittest import SkipTest

from runtime_tests.support.checks import equal, raises, same, sample
from runtime_tests.support.harness import fresh_interpreter

LEGACY = "TF_USE_LEGACY_KERAS"


def _loader(**options: str) -> Any:
    from tensorflow.python.util import lazy_loader

    if not hasattr(lazy_loader, "KerasLazyLoader"):
        raise SkipTest(f"this release has no KerasLazyLoader, and ignores {LEGACY}")
    return lazy_loader.KerasLazyLoader({}, **options)


def _stand_in_for_tf_keras() -> None:
    """The loader's choice is under test, and not the package, which no TensorFlow wheel brings along."""
    for mode in ("v1", "v2"):
        folder = Path(f"packages/tf_keras/api/_{mode}/keras")
        folder.mkdir(parents=True)
        (folder / "__init__.py").write_text(f"MODE = {mode!r}\n")
        (folder / "losses.py").write_text(f"MODE = 'losses of {mode}'\n")
    Path("packages/tf_keras/__init__.py").touch()
    sys.path.insert(0, str(Path("packages").absolute()))
    importlib.invalidate_caches()


def _check_a_layer(keras: Any, package: str) -> None:
    layer, batch, kernel = keras.layers.Dense(2, use_bias=False), sample(4, 3), sample(3, 2)
    equal(type(layer).__module__.partition(".")[0], package, "the layer's package")
    layer.build(batch.shape)
    layer.set_weights([kernel])
    same(layer(batch), batch @ kernel)


def test_by_default_tf_keras_is_the_keras_package() -> None:
    import tensorflow as tf

    _check_a_layer(tf.keras, "keras")
    assert tf.losses.MeanSquaredError is tf.keras.losses.MeanSquaredError, "tf.losses is another module"
    with raises(AttributeError):
        tf.keras.no_such_name  # noqa: B018


def test_nothing_is_imported_before_the_first_use() -> None:
    os.environ[LEGACY] = "1"
    loader = _loader()
    _stand_in_for_tf_keras()
    equal("tf_keras" in sys.modules, False, "whether it was imported before its first use")
    equal(loader.MODE, "v2")
    equal("tf_keras" in sys.modules, True, "whether it was imported by its first use")


def test_the_variable_picks_the_package_mode_and_submodule() -> None:
    _stand_in_for_tf_keras()
    for value in ("1", "true", "True"):
        os.environ[LEGACY] = value
        modes = [_loader().MODE, _loader(mode="v1").MODE, _loader(submodule="losses").MODE]
        equal(modes, ["v2", "v1", "losses of v2"], f"with {LEGACY}={value}, what was loaded")
    for value in ("0", "false", ""):
        os.environ[LEGACY] = value
        equal(_loader().Model.__module__.partition(".")[0], "keras", f"with {LEGACY}={value}, the package")


def test_a_missing_legacy_package_is_an_import_error() -> None:
    os.environ[LEGACY] = "1"
    sys.modules["tf_keras"] = None  # type: ignore[assignment]
    with raises(ImportError, "Keras cannot be imported"):
        _loader().layers  # noqa: B018


@fresh_interpreter
def test_the_variable_reaches_tf_keras_through_a_whole_import() -> None:
    """With the real package where an own build has it."""
    os.environ[LEGACY] = "1"
    is_installed = importlib.util.find_spec("tf_keras") is not None
    if not is_installed:
        _stand_in_for_tf_keras()
    import tensorflow as tf

    _loader()  # skips a release that ignores the variable
    if is_installed:
        _check_a_layer(tf.keras, "tf_keras")
    else:
        equal([tf.keras.MODE, tf.compat.v1.keras.MODE], ["v2", "v1"], "what was loaded")
