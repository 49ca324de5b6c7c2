import pytest

from bot.config.load import load_config
from bot.config.profile import load_profile
from bot.reports.model import Environment
from bot.reports.problems import diagnose
from tests.reports.writing import read

TORCH_DUMP = """Collecting environment information...
PyTorch version: 2.6.0.dev20241010+cu121
Is debug build: False
CUDA used to build PyTorch: 12.1
OS: Ubuntu 22.04.4 LTS (x86_64)
Python version: 3.11.9 (main, Apr 19 2024, 16:48:06) [GCC 11.2.0] (64-bit runtime)
Python platform: Linux-5.15.153.1-microsoft-standard-WSL2-x86_64-with-glibc2.35
CUDA runtime version: 11.5.119
GPU models and configuration:
GPU 0: NVIDIA A100-SXM4-80GB
cuDNN version: Probably one of the following:
/usr/lib/x86_64-linux-gnu/libcudnn.so.8.9.7
Vulnerability Meltdown:             Not affected
[pip3] torch==2.6.0.dev20241010+cu121
[pip3] torchvision==0.20.0"""
JAX_DUMP = """jax:    0.4.35
jaxlib: 0.4.34
numpy:  2.1.2
python: 3.12.3 (main, Sep 11 2024, 14:17:37) [GCC 13.2.0]
device info: NVIDIA GeForce RTX 4090-1, 1 local devices"
platform: uname_result(system='Linux', node='mac-lab', release='6.8.0', machine='x86_64')"""


@pytest.mark.parametrize("fence", ["", "```"])
def test_pytorch(fence):
    story = (
        "It dies.\n```python\nF.relu(torch.ones(1))\n```\n```\nFAILED at ../aten/src/ATen/native/A.cpp:3\n```"
    )
    body = (
        f"### 🐛 Describe the bug\n\n{story}\n\n### Versions\n\n{fence}\n{TORCH_DUMP}\n{fence}\n\ncc @someone"
    )
    report = read(body, runtime="pytorch")
    assert report.environment == Environment("2.6.0", True, "12.1", None, "NVIDIA A100", 80, "3.11.9", "wsl")
    assert report.script.source == "import torch\nimport torch.nn.functional as F\nF.relu(torch.ones(1))\n"
    assert (report.kind, report.prose) == ("bug", "It dies.")
    assert report.source_paths == ("aten/src/ATen/native/A.cpp",)
    assert not any("Vulnerability" in line.text for line in report.lines)


def test_jax():
    heading = "System info (python version, jaxlib version, accelerator, etc.)"
    body = f"### Description\n\n```python\njnp.ones(3)\n```\n\n### {heading}\n\n```\n{JAX_DUMP}\n```"
    report = read(body, "ones is wrong", "jax")
    assert report.environment == Environment(
        "0.4.35", gpu_model="NVIDIA GeForce RTX 4090", python="3.12.3", os="linux"
    )
    assert (report.kind, report.script.source) == ("bug", "import jax.numpy as jnp\njnp.ones(3)\n")


@pytest.mark.parametrize(
    ("runtime", "body", "wanted"),
    [
        (
            "pytorch",
            "OS: Windows 11\n```\nAssertionError: Torch not compiled with CUDA enabled\n```",
            "cpu-only-build",
        ),
        ("pytorch", "OS: macOS 14\n```\nAssertionError: Torch not compiled with CUDA enabled\n```", None),
        (
            "jax",
            "RuntimeError: jaxlib is version 0.4.1, but this version of jax requires 0.4.9",
            "jaxlib-mismatch",
        ),
    ],
)
def test_their_known_problems(runtime, body, wanted):
    diagnosis = diagnose(read(body, runtime=runtime), load_profile(runtime))
    assert (diagnosis and diagnosis.id) == wanted


def test_a_dump_alone_is_nothing_to_act_on():
    report = read(
        f"### 🐛 Describe the bug\n\nIt fails.\n\n### Versions\n\n```\n{TORCH_DUMP}\n```", runtime="pytorch"
    )
    assert diagnose(report, load_profile("pytorch")).id == "missing-info"


def test_a_version_may_have_four_parts():
    assert read("jax: 0.12.0.1\njaxlib: 0.12.0", runtime="jax").environment.version == "0.12.0.1"


def test_pytorchs_regressions_get_its_own_label():
    assert load_config("runtime: pytorch", "").labels.regression[0] == "module: regression"
