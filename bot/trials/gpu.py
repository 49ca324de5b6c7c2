"""What this machine offers a run, and what a sandbox needs to use an NVIDIA GPU. See docs/gpu.md."""

import os
import platform
import re
from dataclasses import replace
from importlib import metadata
from pathlib import Path

from bot.builds.cache import Installed
from bot.config.profile import Profile
from bot.findings import Device
from bot.sandbox.bubblewrap import View
from bot.sandbox.caps import Caps

ROOT = Path("/")
# For computing. Those for displays, profiling and MIG's settings stay outside.
_DEVICE = re.compile(r"nvidia(\d+|ctl|-uvm)")
# Without these the driver's library tries to load its kernel modules.
_MODULE_STATES = ("sys/module/nvidia/initstate", "sys/module/nvidia_uvm/initstate")
# Where Kubernetes puts the driver's libraries. A distribution's are under /usr/lib, which every sandbox sees.
_DRIVER_FOLDER = "usr/local/nvidia/lib64"
_MEMORY_FACTOR = 4  # a CUDA context with cuBLAS and cuDNN can take the whole of the CPU's cap
_LIBRARIES = {"CUDA": r"nvidia.cuda.runtime(.cu\d+)?", "cuDNN": r"nvidia.cudnn(.cu\d+)?"}

_DRIVER_CONTROL = """\
import ctypes
code = ctypes.CDLL("libcuda.so.1").cuInit(0)
assert code == 0, f"cuInit gave error {code}"
"""
_RUNTIME_CONTROL = """\
from runtime_tests.support.harness import run
run("generic.test_matmul", "test_products_equal_numpys", {adapter!r}, "gpu")
"""


def gpu_present() -> bool:
    return (ROOT / "dev/nvidiactl").exists() and any((ROOT / "dev").glob("nvidia[0-9]*"))


def with_gpu(view: View, caps: Caps) -> tuple[View, Caps]:
    devices = sorted(path for path in (ROOT / "dev").iterdir() if _DEVICE.fullmatch(path.name))
    mounts = {f"/{path}": ROOT / path for path in _MODULE_STATES if (ROOT / path).exists()}
    variables = {"CUDA_CACHE_MAXSIZE": str(caps.disk // 4)}  # compiled kernels go to the scratch disk
    if (ROOT / _DRIVER_FOLDER / "libcuda.so.1").exists():
        mounts[f"/{_DRIVER_FOLDER}"] = ROOT / _DRIVER_FOLDER
        variables["LD_LIBRARY_PATH"] = f"/{_DRIVER_FOLDER}"
    if "CUDA_VISIBLE_DEVICES" in os.environ:
        variables["CUDA_VISIBLE_DEVICES"] = os.environ["CUDA_VISIBLE_DEVICES"]
    view = View({**view.mounts, **mounts}, devices, {**view.variables, **variables})
    return view, replace(caps, memory=caps.memory * _MEMORY_FACTOR)


def gpu_control(profile: Profile) -> str:
    """Python that raises unless the GPU computes. A runtime that cannot use it would quietly use the CPU."""
    adapter = profile.suite.adapter
    return _DRIVER_CONTROL + (_RUNTIME_CONTROL.format(adapter=adapter) if adapter else "")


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
