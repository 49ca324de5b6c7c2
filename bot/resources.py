"""Where the data that ships with Reprobot lies: inside the wheel, or beside the package in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
_ROOT = _PACKAGE / "_data" if (_PACKAGE / "_data").is_dir() else _PACKAGE.parent

CONFIG = _ROOT / "config"
TEMPLATES = _ROOT / "templates"
RUNTIME_TESTS = _ROOT / "runtime_tests"
