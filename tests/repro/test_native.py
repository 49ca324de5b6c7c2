"""The machine code that captures a stack is what its source says."""

import platform
import subprocess
from pathlib import Path

import pytest

from bot.trials.guest import native, record


def assemble(section, folder):
    layout = {name: value for name, value in vars(record).items() if isinstance(value, int)}
    symbols = [f"--defsym={name}={value}" for name, value in layout.items()]
    source = Path(native.__file__).with_suffix(".s")
    subprocess.run(["as", *symbols, "-o", folder / "native.o", source], check=True)
    subprocess.run(["objcopy", "-O", "binary", "-j", section, "native.o", "code"], cwd=folder, check=True)
    return (folder / "code").read_bytes().hex()


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the code is for x86-64")
@pytest.mark.parametrize("name", ["HANDLER", "THROW_HOOK"])
def test_the_machine_code_is_its_source_assembled(name, tmp_path):
    assembled = assemble(f".{name.lower()}", tmp_path)
    assert "".join(getattr(native, name).split()) == assembled, f"native.{name} should be {assembled}"
