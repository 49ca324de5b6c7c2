"""A tiny runtime with a history of its own, as real wheels in a real folder. Its crashes are real too."""

import zipfile

from bot.config.profile import Profile
from bot.reports.model import Environment, Report, Script

COMMON = """
import ctypes, os, time
libc = ctypes.CDLL(None)
seen_at_import = os.environ.get("TOY_MODE")
pid_at_import = os.getpid()

def segfault(): ctypes.string_at(0)
def add(a, b): return a + b
def scale(x): return x
def leak(size): libc.malloc(size)
def hang(): time.sleep(1000)
def devour(): return [b"x" * 10**7 for _ in range(100)]
def always(*_, **__): segfault()
"""
REFUSES = "def reshape(x):\n    if x < 0: raise ValueError('a size cannot be negative')\n"
CRASHES = "def reshape(x):\n    if x < 0: segfault()\n"
# The faults that are no crash. Releases 1.2.1 to 1.4.0 have them, and 1.5.0 has mended them.
FAULTY = """
import sys, warnings
FAST = True
def halve(x): return x / 2 + (1 if FAST else 0)
def root(x): return float("nan") if x < 0 else x ** 0.5
def pad(x): warnings.warn("the padding mode was not understood")
def pick(x): raise RuntimeError("ASSERT FAILED at src/pick.cc:12: index < size")
def join(x): raise KeyError("no kernel is registered for 'join_strings'")
def drift(x): return x + 1
"""
MENDED = """
def halve(x): return x / 2
def root(x):
    if x < 0: raise ValueError("a negative number has no root")
    return x ** 0.5
def pad(x): pass
def pick(x): raise IndexError("there is no such item")
def join(x): return x
def drift(x): return x + 2
"""

RELEASES = {
    "1.0.0": REFUSES,
    "1.1.0": REFUSES + MENDED,
    "1.2.1": CRASHES + FAULTY,  # there never was a 1.2.0
    "1.3.0": CRASHES + FAULTY,
    "1.4.0": CRASHES + FAULTY,
    "1.5.0": REFUSES + MENDED + "def leak(size): pass\n",
    # These are no fixes.
    "0.1.0": CRASHES,
    "0.2.0": "",
    "0.3.0": REFUSES + "def scale(x): raise ValueError('scaling is broken')\n",
    "0.4.0": REFUSES + "def add(a, b): return 0\n",
    "0.5.0": "raise OSError('a library is missing')\n",
    "0.6.0": "def reshape(x): os.abort()\n",
    "0.7.0": "def reshape(size, order): pass\n",
}


def build_wheel(folder, name, version, source, module=None, requires=(), files=None, home=None):
    path = folder / f"{name}-{version}-py3-none-any.whl"
    about = f"{name}-{version}.dist-info"
    with zipfile.ZipFile(path, "w") as wheel:
        wheel.writestr(f"{module or name}/__init__.py", source)
        fields = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
        for other, text in (files or {}).items():
            wheel.writestr(other, text)
        fields += [f"Project-URL: Source, https://github.com/{home}"] if home else []
        fields += [f"Requires-Dist: {requirement}" for requirement in requires]
        wheel.writestr(f"{about}/METADATA", "\n".join(fields) + "\n")
        wheel.writestr(f"{about}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{about}/RECORD", "")
    return path


def write_profile(folder):
    """The least that `REPROBOT_RUNTIMES` needs."""
    (folder / "toy.yml").write_text("{title: Toy, module: toy, running: {packages: {cpu: [toy]}}}")


def publish(folder):
    for version, source in RELEASES.items():
        build_wheel(folder, "toy", version, COMMON + source)
    build_wheel(folder, "toy_nightly", "1.6.0.dev20260101", COMMON + REFUSES, module="toy")
    for name in ("helper", "stranger"):
        build_wheel(folder, name, "1.0", "")


PROFILE = Profile.model_validate(
    {
        "name": "toy",
        "title": "Toy",
        "module": "toy",
        "running": {
            "packages": {
                "cpu": ["toy"],
                "nightly": ["toy-nightly"],
                "oldest": "1.0",
                "allowed": {"helper": "helper"},
            },
            "control": "assert toy.add(1, 2) == 3, 'the sum is wrong'",
            "pinned": {"TOY_FAST": "1"},
        },
        "judging": {
            "subjects": ["toy"],
            "internal_errors": [r"ASSERT FAILED at (?P<place>\S+):\d+"],
            "stock_wording": [r"ASSERT FAILED at \S+"],
            "switches": {
                "idle": {"title": "the idle pass", "before": "import toy"},
                "breaking": {"title": "the adder", "before": "import toy; del toy.halve"},
                "fast": {
                    "title": "the fast path",
                    "path": "src/fast",
                    "before": "import toy; toy.FAST = False",
                },
            },
        },
    }
)


def report(source, says="It segfaults.", *, title="A bug", version=None, log="", requested=()):
    script = Script(
        f"import toy\n{source}\n" if "import toy" not in source else source, requested_packages=requested
    )
    return Report(title, says, environment=Environment(version), script=script, prose=says, log=log)
