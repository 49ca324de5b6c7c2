"""What can be shown without a GPU. Plain files stand in for the driver's devices."""

from dataclasses import replace

import pytest

from bot.config.profile import load_profile
from bot.reports.model import Report, Script
from bot.repro.lab import Lab, ReproOptions
from bot.sandbox.bubblewrap import View
from bot.sandbox.caps import Caps
from bot.sandbox.process import run_command
from bot.settings import Settings, load_settings
from bot.trials import gpu
from bot.trials.pool import SessionSpec
from tests.repro import toy

DRIVER = {
    **dict.fromkeys(f"dev/{name}" for name in ("nvidia0", "nvidia1", "nvidiactl", "nvidia-uvm")),
    **dict.fromkeys(
        f"dev/{name}" for name in ("nvidia-modeset", "nvidia-uvm-tools", "nvidia-caps/cap1", "sda")
    ),
    "sys/module/nvidia/initstate": "live\n",
    "sys/module/nvidia/version": "570.1\n",
    "proc/driver/nvidia/gpus/0000:01:00.0/information": "Model: \t\t NVIDIA L4\nIRQ: 7\n",
    "usr/local/nvidia/lib64/libcuda.so.1": None,
    "usr/local/nvidia/secret": None,
}
MEMFD = "import os; os.memfd_create('x')"


@pytest.fixture
def no_gpu(tmp_path, monkeypatch):
    monkeypatch.setattr(gpu, "ROOT", tmp_path / "machine")
    return gpu.ROOT


@pytest.fixture
def driver(no_gpu):
    for name, text in DRIVER.items():
        (no_gpu / name).parent.mkdir(parents=True, exist_ok=True)
        (no_gpu / name).write_text(text or "")
    return no_gpu


def test_without_a_gpu_every_test_is_skipped_and_nothing_is_installed(no_gpu, suite, tmp_path, monkeypatch):
    monkeypatch.setenv("REPROBOT_CACHE", str(tmp_path / "cache"))
    code, tests, _ = suite("--device", "gpu", "--json")
    assert code == 0
    assert len(tests) > 100
    assert {(test["device"], test["outcome"], test["reason"]) for test in tests} == {
        ("gpu", "skipped", "this machine has no NVIDIA GPU")
    }
    assert not (tmp_path / "cache" / "environments").exists()


def test_without_a_gpu_a_script_is_not_run_on_the_cpu_instead(no_gpu, lab):
    report = Report("Segfault", "", script=Script("print(1)"))
    verdict = lab.reproduce(report, load_profile("tensorflow"), ReproOptions(device="gpu"))
    assert (verdict.verdict, verdict.reason, verdict.runs) == ("cannot-run", "needs-gpu", [])


def test_the_sandbox_gains_the_compute_devices_and_the_drivers_libraries_and_nothing_more(driver):
    def files(view):
        listing = "find /tmp /dev /sys/module /usr/local ! -type d 2>/dev/null"
        return set(run_command(["/bin/sh", "-c", listing], view, Caps(), 30).output.split())

    view, caps = gpu.with_gpu(View(), Caps())
    assert {name.removeprefix(str(driver)) for name in files(view) - files(View())} == {
        *("/dev/nvidia0", "/dev/nvidia1", "/dev/nvidiactl", "/dev/nvidia-uvm"),
        *("/sys/module/nvidia/initstate", "/usr/local/nvidia/lib64/libcuda.so.1"),
    }
    assert view.variables["LD_LIBRARY_PATH"] == "/usr/local/nvidia/lib64"
    assert caps == replace(Caps(), memory=4 * Caps().memory)


def test_only_a_gpu_sandbox_may_make_the_memory_files_that_cuda_needs(driver, toy_runtime, monkeypatch):
    monkeypatch.setattr(gpu, "gpu_control", lambda _: "")
    with Lab(load_settings(Settings).cache) as lab:
        order = SessionSpec(toy.PROFILE, lab.pool.find(toy.PROFILE, "gpu", "1.5.0"))
        for device, outcome in (("cpu", "exception"), ("gpu", "ok")):
            with lab.pool.open(replace(order, device=device)) as session:
                assert session.trial(MEMFD, 30).outcome == outcome


def test_a_gpu_that_does_not_compute_gives_neither_passes_nor_a_verdict(driver, toy_runtime, suite):
    toy_runtime(areas={"smoke": {"tests": "generic.test_matmul"}})
    code, tests, error = suite("--runtime", "toy", "--device", "gpu", "--json")
    assert (code, tests) == (1, [])
    assert "The control failed on the GPU" in error
    with Lab(load_settings(Settings).cache) as lab:
        verdict = lab.reproduce(toy.report("toy.segfault()"), toy.PROFILE, ReproOptions(("1.5.0",), "gpu"))
    assert (verdict.verdict, verdict.reason) == ("cannot-run", "broken-environment")


def test_a_gpu_run_takes_the_device_tests_and_records_what_it_ran_on(
    driver, planted, toy_runtime, suite, tmp_path, monkeypatch
):
    monkeypatch.setattr(gpu, "gpu_control", lambda _: "")
    (planted / "test_two.py").write_text(
        "def test_there(device): assert device == 'gpu'\ndef test_here(): pass\n"
    )
    wheels = toy_runtime(areas={"both": {"tests": "test_two"}})
    cuda = {
        "nvidia_cuda_runtime_cu12": "12.9.79",
        "nvidia_cudnn_cu12": "9.10.2",
        "nvidia_cudnn_frontend": "1.0",
    }
    for name, version in cuda.items():
        toy.build_wheel(wheels, name, version, "")
    profile = load_profile("toy", tmp_path / "runtimes")
    packages = profile.running.packages.model_copy(update={"companions": tuple(cuda)})
    profile = profile.model_copy(
        update={"running": profile.running.model_copy(update={"packages": packages})}
    )
    monkeypatch.setattr("bot.cli.suite.load_profile", lambda *_: profile)

    code, tests, progress = suite("--device", "gpu", "--json")
    assert code == 0
    assert [(test["outcome"], test["reason"]) for test in tests] == [
        ("passed", None),
        ("skipped", "it runs on the CPU only"),
    ]
    assert "toy 1.5.0 (CUDA 12.9.79, cuDNN 9.10.2) ran on NVIDIA L4, driver 570.1, " in progress
