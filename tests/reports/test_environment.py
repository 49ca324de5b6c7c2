import pytest

from bot.config.profile import load_profile
from bot.reports.model import Environment
from bot.reports.read import read_report
from tests.reports.writing import cases, filled, read


@pytest.mark.parametrize("case", cases("fields"), ids=lambda case: case["text"][:40])
def test_real_field_values(case):
    environment = filled(**{case["field"]: case["text"]}).environment
    for key, wanted in case["expect"].items():
        if key == "gpu_model_contains":
            model = environment.gpu_model
            assert model is None if wanted is None else wanted.lower() in model.lower()
        elif key == "gpu_memory_gb" and wanted:
            assert environment.gpu_memory_gb == pytest.approx(wanted, abs=0.5)
        elif key == "python" and wanted:
            assert environment.python.split(".")[:2] == wanted.split(".")
        else:
            assert getattr(environment, key) == wanted


@pytest.mark.parametrize(
    ("typed", "version", "nightly"),
    [
        ("2.2", "2.2", False),
        ("2.20", "2.20", False),
        ("2,15", "2.15", False),
        ("V 2.16.1.", "2.16.1", False),
        ("2.15.0.post1", "2.15.0", False),
        ("TF2.13.0rc2", "2.13.0", False),
        ("tensorflow==2.12.*", "2.12", False),
        ("2.12.0+nv23.5", "2.12.0", False),
        ("tf 2.8-2.9-2.10", "2.10", False),
        ("2.13.0, 2.14.0-dev20230706", "2.14.0", True),
        ("2.15 (works on 2.16)", "2.15", False),
        ("2.14 but 2.15 is fine", "2.14", False),
        ("tensorflow 2.12 with keras 2.15", "2.12", False),
        ("tensorflow-macos 2.9, tensorflow-metal 0.5.0", "2.9", False),
        ("tensorflow-gpu 2.10.1, python 3.9", "2.10.1", False),
        ("tensorflow/tensorflow:2.14.0-gpu", "2.14.0", False),
        ("v1.12.1-120353-gc5bd67bc56f", None, True),
        ("v2.9.0-18-gd8ce9f9c301 2.9.1", "2.9.1", False),
        ("unknown 2.4.1", "2.4.1", False),
        ("nightly 2.19", "2.19", True),
        ("2.17 (not nightly)", "2.17", False),
        ("master", None, True),
        ("tf 2.x", None, False),
        ("4.5.0", None, False),
        ("latest", None, False),
    ],
)
def test_releases(typed, version, nightly):
    environment = filled(tf_version=typed).environment
    assert (environment.version, environment.nightly) == (version, nightly)


@pytest.mark.parametrize(
    ("typed", "cuda", "cudnn"),
    [
        ("CUDA/cuDNN: 11.8/8.6", "11.8", "8.6"),
        ("cuDNN 8.9 / CUDA 12.2", "12.2", "8.9"),
        ("8.1/11.2", "11.2", "8.1"),
        ("11.8 CUDA, 8.6 cuDNN", "11.8", "8.6"),
        ("9.0/7.1", "9.0", "7.1"),
        ("CUDA 9.0", "9.0", None),
        ("9.3", None, "9.3"),
        ("12.5.1/9", "12.5", "9"),
        ("libcudnn8=8.9.2.26-1+cuda11.8", "11.8", "8.9"),
        ("cu118", "11.8", None),
        ("cudnn 90300", None, "9.3"),
        ("64_112 / 64_8", "11.2", "8"),
        ("cudnn-cu12 8.9.7.29", None, "8.9"),
        ("Driver Version: 535.104.05   CUDA Version: 12.2", "12.2", None),
        ("NVIDIA-SMI 525.85.12 Driver Version: 525.85.12 CUDA Version: 12.0", "12.0", None),
        (
            "Built on Wed_Sep_21_10:33:58_PDT_2022 Cuda compilation tools, release 11.8, V11.8.89",
            "11.8",
            None,
        ),
        (
            "Built on Tue_Jun_13_19:16:58_PDT_2023 Cuda compilation tools, release 12.2, V12.2.91",
            "12.2",
            None,
        ),
        (
            "nvcc: NVIDIA (R) Cuda compiler driver Copyright (c) 2005-2023 release 12.1, V12.1.105",
            "12.1",
            None,
        ),
        ("#define CUDNN_MAJOR 8 #define CUDNN_MINOR 9", None, "8.9"),
        ("compute capability 8.6", None, None),
        ("RTX 3060 12GB", None, None),
        ("none, Windows 11", None, None),
    ],
)
def test_cuda(typed, cuda, cudnn):
    environment = filled(cuda_cudnn=typed).environment
    assert (environment.cuda, environment.cudnn) == (cuda, cudnn)


@pytest.mark.parametrize(
    ("typed", "model", "memory"),
    [
        ("Intel UHD 630 and RTX 3050 4GB", "RTX 3050", 4),
        ("NVIDIA RTX A5000 24564MiB", "NVIDIA RTX A5000", 24),
        ("Quadro RTX 8000, 48 Go", "Quadro RTX 8000", 48),
        ("Tesla T4 0MiB / 15360MiB", "Tesla T4", 15),
        ("2x Tesla K80 11,441 MiB", "Tesla K80", 11.2),
        ("GeForce 940MX", "GeForce 940MX", None),
        ("RTX4070Ti Super 16G", "RTX4070Ti Super", 16),
        ("Nvidia L40S", "Nvidia L40S", None),
        ("A10G", "A10G", None),
        ("AMD Instinct MI250X", "MI250X", None),
        ("Adreno (TM) 640", "Adreno (TM) 640", None),
        ("M1 Pro, 16 GB", "M1 Pro", 16),
        ("32GB RAM, RTX 3080 10GB", "RTX 3080", 10),
        ("Nvidia Geforce 3060 6 gb", "Nvidia Geforce 3060", 6),
        ("Radeon 780M", "Radeon 780M", None),
        ("driver 470.57", None, None),
        ("TPU v3-8", None, None),
        ("CPU only", None, None),
    ],
)
def test_gpus(typed, model, memory):
    environment = filled(gpu=typed).environment
    assert (environment.gpu_model, environment.gpu_memory_gb) == (model, memory)


@pytest.mark.parametrize(
    ("typed", "system"),
    [
        ("Darwin 22.1", "macos"),
        ("Windows 11 (not WSL)", "windows"),
        ("5.15.90.1-microsoft-standard-WSL2", "wsl"),
        ("Ubunto 20", "linux"),
        ("Widnows", "windows"),
        ("RHEL 8", "linux"),
        ("Pop!_OS", "linux"),
        ("Google Colab", "linux"),
        ("iOS 17", "ios"),
        ("Visual Studios", None),
        ("virtual machine", None),
    ],
)
def test_systems(typed, system):
    assert filled(os=typed).environment.os == system


def test_the_log_beats_the_form():
    log = (
        "Requirement already satisfied: tensorflow==2.15.1\n"
        'File "C:\\Users\\a\\Python311\\Lib\\site-packages\\tensorflow\\__init__.py", line 4\n'
        "Loaded cuDNN version 8907\n"
        "Created device /device:GPU:0 with 9000 MB memory:  -> device: 0, name: NVIDIA GeForce RTX 3060, pci bus"
    )
    report = filled(
        tf_version="tf 2.8", os="Ubuntu 16.04", python="3.9", cuda_cudnn="12.2/8.1", gpu="T4 16GB", log=log
    )
    assert report.environment == Environment(
        "2.15.1", False, "12.2", "8.9", "NVIDIA GeForce RTX 3060", None, "3.11", "windows"
    )


def test_a_log_that_agrees_leaves_the_answers_as_typed():
    log = 'TensorFlow version: 2.17.1\nFile "/home/a/lib/python3.10/site-packages/x.py", line 1'
    environment = filled(tf_version="2.17", os="WSL2", python="3.10.12", log=log).environment
    assert (environment.version, environment.python, environment.os) == ("2.17", "3.10.12", "wsl")


def test_the_drivers_cuda_figure_in_a_log_is_not_the_toolkit():
    log = "| NVIDIA-SMI 535.1   Driver Version: 535.1   CUDA Version: 12.2 |"
    assert filled(cuda_cudnn="11.8", log=log).environment.cuda == "11.8"


def test_free_text():
    report = read("With TensorFlow 2.16.1 and Python 3.11 on Ubuntu 22.04, CUDA 12.3, my RTX 4090 idles.")
    assert report.environment == Environment("2.16.1", False, "12.3", None, "RTX 4090", None, "3.11", "linux")


def test_a_pasted_environment_dump():
    dump = "== check python ==\npython version: 3.9.7\nos: Linux\ntf.version.VERSION = 2.11.0\n"
    environment = read(f"It fails.\n```\n{dump}```").environment
    assert environment == Environment(version="2.11.0", python="3.9.7", os="linux")


@pytest.mark.parametrize(
    ("words", "version"),
    [("It worked in 2.13 but fails in 2.17.", "2.17"), ("It works on Python 3.9 but fails on 3.11.", None)],
)
def test_of_a_release_that_works_and_one_that_fails_the_second_is_reported(words, version):
    assert read_report("Tile fails", words, load_profile("tensorflow")).environment.version == version
