import json
import re
from pathlib import Path

import pytest

from bot.claims.errors import lack
from bot.claims.record import Raised
from bot.cli import main
from bot.config.load import load_config
from bot.config.profile import load_profile
from bot.triage.decide import triage
from bot.triage.facts import Facts, Issue

ROOT = Path(__file__).parents[2]

NUMPY_REPORT = """\
# Segmentation fault on a view with huge strides

### Describe the issue:

The interpreter dies.

### Reproduce the code example:

```python
view = np.lib.stride_tricks.as_strided(np.ones(2), shape=(2,), strides=(2**46,))
print(view.sum())
```

### Python and NumPy Versions:

numpy 2.2.6
"""
JAX_REPORT = """\
# Segfault when a DLPack array is read after its memory is protected

### Description

```python
import ctypes, mmap
import numpy as np

host = np.frombuffer(mmap.mmap(-1, 1 << 20), dtype=np.float32)
shared = jnp.from_dlpack(host)
ctypes.CDLL(None).mprotect(ctypes.c_void_p(host.ctypes.data), ctypes.c_size_t(1 << 20), 0)
print(shared.reshape(512, 512))
```

### System info (python version, jaxlib version, accelerator, etc.)

jax:    0.6.2
jaxlib: 0.6.2
"""


def answer(capsys, *words):
    with pytest.raises(SystemExit, match="0"):
        main([*map(str, words), "--json"])
    return json.loads(capsys.readouterr().out)


def test_the_manuals_one_file_runtime(tmp_path, monkeypatch, capsys):
    profile, *_ = re.findall(r"```yaml\n(title.*?)```", (ROOT / "docs/runtimes.md").read_text(), re.DOTALL)
    (tmp_path / "numpy.yml").write_text(profile)
    (tmp_path / "issue.md").write_text(NUMPY_REPORT)
    monkeypatch.setenv("REPROBOT_RUNTIMES", str(tmp_path))
    flags = (tmp_path / "issue.md", "--runtime", "numpy")
    assert answer(capsys, "triage", *flags)["environment"]["version"] == "2.2.6"
    result = answer(capsys, "repro", *flags, "--versions", "2.2.6")
    [run] = result["runs"]
    assert (result["verdict"], run["outcome"]) == ("reproduced", "segfault")
    assert "DOUBLE" in run["signature"]


def test_a_jax_report_from_its_text_to_a_verdict(tmp_path, capsys):
    (tmp_path / "issue.md").write_text(JAX_REPORT)
    result = answer(capsys, "repro", tmp_path / "issue.md", "--runtime", "jax", "--versions", "0.6.2")
    [run] = result["runs"]
    assert (result["verdict"], run["outcome"]) == ("reproduced", "segfault")
    assert run["signature"].startswith("xla::")


@pytest.mark.parametrize(
    ("runtime", "message", "reason"),
    [
        ("pytorch", "Torch not compiled with CUDA enabled", "needs-gpu"),
        ("pytorch", "CUDA error: invalid device ordinal", "needs-gpu"),
        ("pytorch", "PyTorch is not linked with support for mps devices", "needs-gpu"),
        ("pytorch", "mat1 and mat2 shapes cannot be multiplied", None),
        ("jax", "Unknown backend: 'gpu' requested", "needs-gpu"),
        ("jax", "Incompatible shapes for broadcasting", None),
    ],
)
def test_what_an_error_says_is_lacking(runtime, message, reason):
    raised = Raised(type="RuntimeError", message=message, site=(1, 0, 0, 0), lines=[1], functions=[])
    assert lack(raised, load_profile(runtime)) == reason


@pytest.mark.parametrize(
    ("line", "on_a_gpu"),
    [("x = x.to('cuda:0')", True), ("device = 'cuda' if torch.cuda.is_available() else 'cpu'", False)],
)
def test_a_script_that_falls_back_to_the_cpu_needs_no_gpu(line, on_a_gpu):
    assert any(sign.search(line) for sign in load_profile("pytorch").running.gpu_evidence) == on_a_gpu


@pytest.mark.parametrize(
    ("runtime", "title", "label"),
    [
        ("pytorch", "[inductor] Wrong sum on CUDA", "module: inductor"),
        ("jax", "Pallas kernel is wrong", "pallas"),
    ],
)
def test_a_title_names_a_component(runtime, title, label):
    config = load_config(None, "", runtime=runtime)
    assert label in triage(Facts(Issue(title)), config, load_profile(runtime)).labels
