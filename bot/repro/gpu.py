"""What this machine offers a run."""

import platform
from pathlib import Path


def gpu_present() -> bool:
    return Path("/dev/nvidiactl").exists() and any(Path("/dev").glob("nvidia[0-9]*"))


def describe_hardware() -> str:
    facts = (line.partition(":") for line in Path("/proc/cpuinfo").read_text().splitlines())
    model = next((value.strip() for key, _, value in facts if key.strip() == "model name"), "CPU")
    return f"{model}, Linux {platform.machine()}"
