"""What this machine offers a run, and what a sandbox needs to use an NVIDIA GPU. See docs/runtimes.md."""

import os
import platform
import re
import sys
from dataclasses import replace
from importlib import metadata
from pathlib import Path

from packaging.version import Version

from bot.builds.cache import Installed
from bot.config.profile import Profile
from bot.errors import BuildUnavailable
from bot.findings import Device
from bot.sandbox.bubblewrap import View
from bot.sandbox.caps import Caps
from bot.sandbox.process import run_command
from bot.trials.guest import cuda

ROOT = Path("/")
# For computing. Those for displays, profiling and MIG's settings stay outside.
_DEVICE = re.compile(r"nvidia(\d+|ctl|-uvm)")
# Without these the driver's library tries to load its kernel modules.
_MODULE_STATES = ("sys/module/nvidia/initstate", "sys/module/nvidia_uvm/initstate")
# Where Kubernetes puts the driver's libraries. A distribution's are under /usr/lib, which every sandbox sees.
_DRIVER_FOLDER = "usr/local/nvidia/lib64"
_TOOLKIT = "usr/local/cuda"  # where XLA looks for ptxas and libdevice
_MEMORY_FACTOR = 4  # an estimate: a CUDA context with cuBLAS and cuDNN can take the whole of the CPU's cap
_LIBRARIES = {"CUDA": r"nvidia.cuda.runtime(.cu\d+)?", "cuDNN": r"nvidia.cudnn(.cu\d+)?"}

_DRIVER_SECONDS = 60

_DRIVER_CONTROL = "from reprobot_guest.cuda import require_driver; require_driver()"
_ADAPTER_CONTROL = """\
from runtime_tests.support.harness import run
run("generic.test_matmul", "test_products_equal_numpys", {adapter!r}, "gpu")
"""


def gpu_present() -> bool:
    """Says whether its device nodes are there. `driver_versions` says whether they work."""
    return (ROOT / "dev/nvidiactl").exists() and any((ROOT / "dev").glob("nvidia[0-9]*"))


def driver_versions(caps: Caps) -> tuple[Version, Version]:
    """Starts the driver in a sandbox such as a run gets, and gives its CUDA and the GPU's compute capability.

    Raises `SandboxUnavailable`, and `BuildUnavailable` if the driver does not start.
    """
    python = Path(sys.executable).resolve()
    own = [path for path in (python, *Path(sys.base_prefix).glob("lib*")) if path.exists()]
    view = View({str(path): path for path in own} | {"/reprobot/cuda.py": Path(cuda.__file__)})
    done = run_command([str(python), "-I", "/reprobot/cuda.py"], *with_gpu(view, caps), _DRIVER_SECONDS)
    last_line = "".join(done.output.strip().splitlines()[-1:])
    if done.exit_code != 0:
        raise BuildUnavailable("broken-environment", last_line or "the driver did not answer")
    supported, capability = map(Version, last_line.split())
    return supported, capability


def with_gpu(view: View, caps: Caps, profile: Profile | None = None) -> tuple[View, Caps]:
    devices = sorted(path for path in (ROOT / "dev").iterdir() if _DEVICE.fullmatch(path.name))
    mounts = {f"/{path}": ROOT / path for path in _MODULE_STATES if (ROOT / path).exists()}
    variables = {
        **view.variables,
        **(profile.running.gpu_variables if profile else {}),
        "CUDA_CACHE_MAXSIZE": str(caps.disk // 4),  # compiled kernels go to the scratch disk
    }
    # Not every release finds the libraries, the assembler and the device code in NVIDIA's wheels by itself.
    wheels = sorted(wheel for folder in view.mounts.values() for wheel in folder.glob("nvidia/*"))
    libraries = [str(wheel / "lib") for wheel in wheels if (wheel / "lib").is_dir()]
    if compiler := next((one for one in (*wheels, ROOT / _TOOLKIT) if (one / "nvvm").is_dir()), None):
        mounts[f"/{_TOOLKIT}"] = compiler.resolve()
    if (ROOT / _DRIVER_FOLDER / "libcuda.so.1").exists():
        mounts[f"/{_DRIVER_FOLDER}"] = ROOT / _DRIVER_FOLDER
        libraries.insert(0, f"/{_DRIVER_FOLDER}")
    if libraries:
        variables["LD_LIBRARY_PATH"] = ":".join(filter(None, [variables.get("LD_LIBRARY_PATH"), *libraries]))
    if "CUDA_VISIBLE_DEVICES" in os.environ:
        variables["CUDA_VISIBLE_DEVICES"] = os.environ["CUDA_VISIBLE_DEVICES"]
    view = View({**view.mounts, **mounts}, devices, variables)
    return view, replace(caps, memory=caps.memory * _MEMORY_FACTOR)


def gpu_control(profile: Profile) -> str:
    """Python that raises unless the GPU computes. A runtime that cannot use it would quietly use the CPU."""
    own, adapter = profile.running.gpu_control, profile.suite.adapter
    if not (own or adapter):
        raise BuildUnavailable(
            "broken-environment",
            f"Nothing shows that {profile.title} computes on the GPU: give its profile a running.gpu_control.",
        )
    return f"{_DRIVER_CONTROL}\n{own or _ADAPTER_CONTROL.format(adapter=adapter)}"


def with_cuda_versions(installed: Installed) -> Installed:
    """Names the CUDA and cuDNN that were installed beside the build."""
    folders = [str(folder) for folder in installed.interpreter.mounts if folder.is_dir()]
    versions = {found.name: found.version for found in metadata.distributions(path=folders) if found.name}
    named = [
        f"{title} {version}"
        for title, pattern in _LIBRARIES.items()
        for name, version in versions.items()
        if re.fullmatch(pattern, name)
    ]
    return replace(installed, build=f"{installed.build} ({', '.join(named)})") if named else installed


def _values(path: Path, wanted: str) -> list[str]:
    facts = (line.partition(":") for line in path.read_text().splitlines())
    return [value.strip() for key, _, value in facts if key.strip() == wanted]


def describe_hardware(device: Device = "cpu") -> str:
    parts = _values(Path("/proc/cpuinfo"), "model name")[:1] or ["CPU"]
    if device == "gpu":
        cards = sorted(ROOT.glob("proc/driver/nvidia/gpus/*/information"))
        models = dict.fromkeys(model for card in cards for model in _values(card, "Model"))
        driver = ROOT / "sys/module/nvidia/version"
        version = [f"driver {driver.read_text().strip()}"] if driver.exists() else []
        parts[:0] = [*(models or ["an NVIDIA GPU"]), *version]
    return ", ".join([*parts, f"Linux {platform.machine()}"])
