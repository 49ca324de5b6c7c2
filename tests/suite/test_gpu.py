"""What can be shown without a GPU. Plain files stand in for the driver's devices, and a stub for its library."""

import subprocess
import textwrap
from dataclasses import replace

import pytest
from packaging.requirements import Requirement

from bot.comments.verdict import render_verdict
from bot.config.profile import Profile, load_profile
from bot.reports.model import Report, Script
from bot.reports.read import read_report
from bot.repro.doctor import check_machine
from bot.repro.lab import Lab, ReproOptions
from bot.repro.repairs import on_the_cpu
from bot.sandbox.bubblewrap import View
from bot.sandbox.caps import Caps
from bot.sandbox.process import run_command
from bot.settings import Settings, load_settings
from bot.trials import gpu
from bot.trials.pool import SessionSpec
from bot.trials.session import view_of
from gpu_check import run as gpu_check_script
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
LIBCUDA = """
#include <stdlib.h>
static int started, contexts, failure;
int cuInit(int flags) {
  char *cards = getenv("CUDA_VISIBLE_DEVICES");
  return (started = !cards || *cards) ? 0 : 100;
}
int cuDeviceGetCount(int *count) { if (started) *count = 1; return started ? 0 : 3; }
int cuDriverGetVersion(int *version) { *version = 12080; return 0; }
int cuDeviceGetAttribute(int *value, int which, int device) { *value = which == 75 ? 7 : 0; return 0; }
int cuDeviceGet(int *device, int ordinal) { *device = ordinal; return 0; }
int cuDevicePrimaryCtxRetain(void **context, int device) { contexts++; return 0; }
int cuDevicePrimaryCtxRelease(int device) { contexts--; return 0; }
int cuDevicePrimaryCtxGetState(int device, int *flags, int *active) { *active = contexts > 0; return 0; }
int cuCtxSetCurrent(void *context) { return 0; }
int cuCtxSynchronize(void) { return failure; }
int cuGetErrorString(int code, char **words) { *words = "device-side assert triggered"; return 0; }
void launchFailingKernel(void) { failure = 710; }
"""
START = "import ctypes\ndriver = ctypes.CDLL('libcuda.so.1')\ndriver.cuInit(0)\n"
USE = f"{START}driver.cuDevicePrimaryCtxRetain(None, 0)\n"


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


@pytest.fixture
def working_driver(driver):
    library = driver / "usr/local/nvidia/lib64/libcuda.so.1"
    command = ["gcc", "-shared", "-fPIC", "-Wl,-soname,libcuda.so.1", "-xc", "-", "-o", library]
    subprocess.run(command, input=LIBCUDA, text=True, check=True)


@pytest.fixture
def toy_lab(toy_runtime):
    with Lab(load_settings(Settings).cache) as lab:
        yield lab


def toy_with(packages=(), **running):
    profile = toy.PROFILE.model_dump(mode="json", exclude_defaults=True)
    profile["running"]["packages"].update(packages)
    profile["running"].update(running)
    return Profile.model_validate(profile)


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
    toy_runtime(areas={"smoke": {"tests": "generic.test_matmul"}}, adapter="adapters.pytorch")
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
    monkeypatch.setattr("bot.cli.suite.find_profile", lambda *_: profile)

    code, tests, progress = suite("--device", "gpu", "--json")
    assert code == 0
    assert [(test["outcome"], test["reason"]) for test in tests] == [
        ("passed", None),
        ("skipped", "it runs on the CPU only"),
    ]
    assert "toy 1.5.0 (CUDA 12.9.79, cuDNN 9.10.2) ran on NVIDIA L4, driver 570.1, " in progress


@pytest.mark.parametrize(
    ("running", "cause"),
    [
        ({}, "running.gpu_control"),
        ({"gpu_control": "assert not 'cpu', 'it is on the CPU'"}, "it is on the CPU"),
    ],
)
def test_a_driver_that_starts_does_not_show_that_the_runtime_uses_it(working_driver, toy_lab, running, cause):
    verdict = toy_lab.reproduce(
        toy.report("toy.always()"), toy_with(**running), ReproOptions(("1.5.0",), "gpu")
    )
    assert (verdict.verdict, verdict.reason) == ("cannot-run", "broken-environment")
    assert cause in verdict.runs[0].model_dump_json()


@pytest.mark.parametrize(
    ("changes", "reason"), [({}, "broken-environment"), ({"gpu_control": "pass"}, "gpu-unused")]
)
def test_jax_on_the_cpu_gives_no_verdict_even_past_the_control(working_driver, lab, changes, reason):
    """It is the CPU's build, which is what JAX is once its plugin has failed."""
    jax = load_profile("jax")
    changes = changes | {"packages": jax.running.packages.model_copy(update={"gpu": ()})}
    jax = jax.model_copy(update={"running": jax.running.model_copy(update=changes)})
    script = Script("import jax.numpy as jnp\nprint(jnp.ones(2).sum())")
    report = Report("Segfault on the GPU", "It segfaults.", script=script, prose="It segfaults.")
    verdict = lab.reproduce(report, jax, ReproOptions(("0.6.2",), "gpu"))
    assert (verdict.verdict, verdict.reason) == ("cannot-run", reason)


@pytest.mark.parametrize(
    ("source", "versions", "expected"),
    [
        (f"{USE}toy.reshape(1)", "1.4.0", ("not-reproduced", None)),
        (f"{USE}toy.reshape(-1)", "1.4.0 1.5.0", ("fixed", None)),
        ("toy.reshape(1)", "1.4.0", ("cannot-run", "gpu-unused")),
        (f"{START}toy.reshape(1)", "1.4.0", ("cannot-run", "gpu-unused")),
        ("toy.reshape(-1)", "1.5.0", ("cannot-run", "gpu-unused")),
        ("toy.reshape(missing)", "1.5.0", ("cannot-run", "script-error")),
    ],
)
def test_only_a_script_that_used_the_gpu_is_cleared_on_it(
    working_driver, toy_lab, source, versions, expected
):
    options = ReproOptions(tuple(versions.split()), "gpu")
    verdict = toy_lab.reproduce(toy.report(source, version="1.4.0"), toy_with(gpu_control="pass"), options)
    assert (verdict.verdict, verdict.reason) == expected


@pytest.mark.parametrize(
    ("size", "versions", "statement", "expected"),
    [
        (1, "1.5.0", None, ("cannot-run", "other-gpu")),
        (-1, "1.4.0 1.5.0", None, ("cannot-run", "other-gpu")),
        (1, "1.5.0", "runs", ("not-reproduced", None)),
    ],
)
def test_a_clean_run_on_one_gpu_does_not_clear_the_reporters(
    working_driver, toy_lab, size, versions, statement, expected
):
    source = f"{USE}toy.reshape({size})"
    report = replace(
        toy.report(source, "It segfaults on my GPU.", title="Segfault", version="1.5.0"), statement=statement
    )
    verdict = toy_lab.reproduce(
        report, toy_with(gpu_control="pass"), ReproOptions(tuple(versions.split()), "gpu")
    )
    assert (verdict.verdict, verdict.reason) == expected


def test_an_older_crash_on_the_cpu_does_not_clear_a_report_about_a_gpu(toy_lab):
    report = toy.report("toy.reshape(-1)", "It segfaults on the GPU.", title="Segfault", version="1.5.0")
    verdict = toy_lab.reproduce(report, toy.PROFILE, ReproOptions(("1.4.0", "1.5.0")))
    assert (verdict.verdict, verdict.reason) == ("cannot-run", "needs-gpu")


@pytest.mark.parametrize(
    ("log", "expected"),
    [("RuntimeError: CUDA error: device-side assert triggered", "reproduced"), ("", "cannot-run")],
)
@pytest.mark.parametrize("end", ["", "import sys\nsys.exit(0)"])
def test_a_kernel_that_fails_after_the_last_statement_is_seen(working_driver, toy_lab, log, expected, end):
    source = f"{USE}toy.reshape(1)\ndriver.launchFailingKernel()\n{end}"
    report = toy.report(source, "It fails." if log else "It segfaults.", log=log, version="1.4.0")
    verdict = toy_lab.reproduce(report, toy_with(gpu_control="pass"), ReproOptions(("1.4.0",), "gpu"))
    assert verdict.verdict == expected
    assert verdict.runs[0].exception == "RuntimeError: CUDA error: device-side assert triggered"


def test_the_machines_toolkit_stands_in_where_the_wheels_have_no_compiler(driver):
    (driver / "usr/local/cuda-13.0/nvvm").mkdir(parents=True)
    (driver / "usr/local/cuda").symlink_to("cuda-13.0")
    assert run_command(["/bin/ls", "/usr/local/cuda"], *gpu.with_gpu(View(), Caps()), 30).output == "nvvm\n"


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("one = jax.device_put(1.0, jax.devices('cpu')[0])\nassert (one + one).item() == 3", "reproduced"),
        ("kind = str(jax.devices()[0])\nassert kind == 'TPU'", "cannot-run"),
    ],
)
def test_saying_where_to_compute_is_no_check_of_the_machine(lab, source, expected):
    jax = load_profile("jax")
    report = read_report("Wrong result", f"The assertion fails.\n```python\nimport jax\n{source}\n```", jax)
    assert lab.reproduce(report, jax, ReproOptions(("0.6.2",))).verdict == expected


@pytest.mark.parametrize(("start", "expected"), [(USE, "reproduced"), ("", "cannot-run")])
def test_what_the_cpu_computed_is_no_wrong_result_of_the_gpu(working_driver, toy_lab, start, expected):
    report = toy.report(f"{start}assert toy.halve(4) == 2", "It gives a wrong result on the GPU.")
    verdict = toy_lab.reproduce(report, toy_with(gpu_control="pass"), ReproOptions(("1.4.0",), "gpu"))
    assert verdict.verdict == expected


def test_a_gpu_build_gets_the_cuda_that_its_release_forgot_and_finds_it(driver, toy_runtime, toy_lab):
    wheels = toy_runtime()
    toy.build_wheel(wheels, "toy_cuda", "1.5.0", toy.COMMON, module="toy", requires=["absent==1"])
    toy.build_wheel(wheels, "blas", "1.0", "", module="nvidia/cublas/lib")
    toy.build_wheel(wheels, "nvcc", "1.0", "", module="nvidia/cuda_nvcc/nvvm")
    added = {"==1.5.*": ["blas==1.0", "nvcc", "absent; python_version < '0'"], "<1.5": ["absent"]}
    profile = toy_with({"gpu": ["toy-cuda"], "gpu_requirements": added}, gpu_variables={"GROW": "yes"})
    assert not profile.running.packages.gpu_requirements_for("toy", "1.5.0")
    spec = SessionSpec(profile, toy_lab.pool.find(profile, "gpu", "1.5.0"), device="gpu")
    with toy_lab.pool.install(spec) as installed:
        view, caps = gpu.with_gpu(view_of(installed, profile), Caps(), profile)
        look = 'echo $GROW; ls /usr/local/cuda; IFS=:; for folder in $LD_LIBRARY_PATH; do ls "$folder"; done'
        seen = run_command(["/bin/sh", "-c", look], view, caps, 30).output.split()
    assert seen[:4] == ["yes", "nvvm", "libcuda.so.1", "__init__.py"]
    assert view.variables["LD_LIBRARY_PATH"].endswith("site-packages/nvidia/cublas/lib")


@pytest.mark.parametrize("version", ["2.12.0", "2.13.0", "2.14.0", "2.15.0", "2.16.1"])
def test_tensorflows_gpu_releases_resolve_with_cuda(lab, tmp_path, version):
    packages = load_profile("tensorflow").running.packages
    added = packages.gpu_requirements_for(packages.gpu[0], version)
    (tmp_path / "overrides.txt").write_text("\n".join([*packages.overrides_for(version), *added]))
    (tmp_path / "wanted.txt").write_text("\n".join([f"{packages.gpu[0]}=={version}", *added]))
    resolved = lab.pool.uv.run(
        *("pip", "compile", tmp_path / "wanted.txt", "--overrides", tmp_path / "overrides.txt"),
        *("--python-version=3.11", "--python-platform=x86_64-manylinux_2_28"),
        *("--no-header", "--no-annotate", "--only-binary", ":all:"),
    )
    names = {Requirement(line).name[:-5] for line in resolved.split()}
    assert {
        f"nvidia-{name}" for name in ("cuda-runtime", "cuda-nvcc", "cublas", "cudnn", "cusolver")
    } <= names


def gpu_check(lab, profile=toy.PROFILE):
    return next(check for check in check_machine(lab.pool, profile) if check.name == "gpu")


def test_doctor_does_not_go_by_device_nodes(driver, toy_lab):
    check = gpu_check(toy_lab)
    assert check.status == "failed" and "libcuda.so.1" in check.detail and "nvidia-modprobe" in check.detail


def test_doctor_starts_the_driver_as_a_run_would(working_driver, toy_lab, monkeypatch):
    assert gpu_check(toy_lab).status == "ok"
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    check = gpu_check(toy_lab)
    assert check.status == "failed" and "cuInit gave error 100" in check.detail


def test_doctor_holds_the_driver_and_the_card_against_the_runtimes_needs(working_driver, toy_lab):
    old_driver = gpu_check(toy_lab, load_profile("pytorch"))
    old_card = gpu_check(toy_lab, toy_with(gpu_needs={"capability": "7.5"}))
    assert (old_driver.status, old_card.status) == ("failed", "failed")
    assert "CUDA 13.0, and the driver has 12.8" in old_driver.detail and "this GPU has 7.0" in old_card.detail


ON_EITHER = f"""device = "cuda"
if device != "cpu":
{textwrap.indent(USE, "    ")}"""


@pytest.mark.parametrize(
    ("call", "only_on_gpu", "said"),
    [
        ("toy.reshape(1 if device == 'cpu' else -1)", True, "Only the GPU shows the fault"),
        ("toy.reshape(-1)", False, "It fails on the CPU too"),
        ("toy.reshape(missing if device == 'cpu' else -1)", None, ""),
    ],
)
def test_the_cpu_is_the_control_of_a_failure_on_the_gpu(working_driver, toy_lab, call, only_on_gpu, said):
    verdict = toy_lab.reproduce(
        toy.report(ON_EITHER + call), toy_with(gpu_control="pass"), ReproOptions(("1.4.0",), "gpu")
    )
    assert (verdict.verdict, verdict.only_on_gpu) == ("reproduced", only_on_gpu)
    assert said in render_verdict(verdict) and bool(said) == bool(verdict.notes)


@pytest.mark.parametrize(
    ("measure", "expected"),
    [("__import__('toy').on_gpu", ("reproduced", None)), ("", ("cannot-run", "leak-not-measured"))],
)
def test_a_leak_of_device_memory_is_measured_or_not_cleared(working_driver, toy_lab, measure, expected):
    source = f"{ON_EITHER}toy.on_gpu = 0\nfor _ in range(2000):\n    toy.on_gpu += 4096"
    report = toy.report(source, "It leaks GPU memory.", version="1.4.0")
    profile = toy_with(gpu_control="pass", gpu_memory=measure)
    verdict = toy_lab.reproduce(report, profile, ReproOptions(("1.4.0",), "gpu"))
    assert (verdict.verdict, verdict.reason) == expected


def test_the_gpu_check_says_that_there_is_no_gpu(no_gpu, capsys):
    assert gpu_check_script.main([]) == 2 and "no NVIDIA GPU" in capsys.readouterr().err


def test_the_gpu_check_fails_where_the_library_computes_on_the_cpu(working_driver, lab, capsys):
    jax = load_profile("jax")
    with lab.pool.install(SessionSpec(jax, lab.pool.find(jax, "cpu", "0.6.2"))) as installed:
        assert gpu_check_script.main([str(installed.interpreter.executable)]) == 1
    assert capsys.readouterr().out.count("control failed") == 3


@pytest.mark.parametrize(("name", "expected"), [("crash", "ok"), ("wrong-result", "ok"), ("leak", "leak")])
def test_the_gpu_checks_scripts_do_on_a_cpu_what_it_counts_on(lab, name, expected):
    report = gpu_check_script.report_of(name, jax := load_profile("jax"))
    report = replace(report, script=replace(report.script, source=on_the_cpu(report.script.source)))
    assert lab.reproduce(report, jax, ReproOptions(("0.6.2",))).runs[0].outcome == expected
