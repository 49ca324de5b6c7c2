import pytest
from pydantic import ValidationError

from bot.config.profile import load_profile
from bot.config.reading import Problem
from bot.reports.builds import build_notes
from bot.reports.problems import diagnose
from tests.reports.writing import cases, filled, read_case

PROFILE = load_profile("tensorflow")
LIST_GPUS = "import tensorflow as tf\nprint(tf.config.list_physical_devices('GPU'))"
NO_CUDART = "W dso_loader.cc:64] Could not load dynamic library 'libcudart.so.11.0'; dlerror: no such file"
NO_DLL = (
    "Could not load dynamic library 'cudnn64_8.dll'\nIgnore above dlerror if you do not have a GPU set up"
)
NO_WHEEL = "ERROR: No matching distribution found for tensorflow"
IN_KERAS = (
    'Traceback (most recent call last):\n  File "/e/site-packages/keras/src/{}.py", line 4\nValueError: bad'
)
NO_GPU = {"behavior": "My GPU is not detected."}
WINDOWS = {"os": "Windows 11", "tf_version": "2.15"}
ILLEGAL = {"code": "import tensorflow as tf", "log": "Illegal instruction (core dumped)"}


@pytest.mark.parametrize("case", cases("diagnoses"), ids=lambda case: case["name"])
def test_restated_reports(case):
    report = read_case(case)
    diagnosis = diagnose(report, PROFILE)
    assert (report.kind, diagnosis and diagnosis.id) == (case["kind"], case["diagnosis"])


@pytest.mark.parametrize(
    ("answers", "wanted", "advised"),
    [
        ({**WINDOWS, **NO_GPU, "cuda_cudnn": "11.2"}, "windows-native-gpu", "WSL2"),
        (
            {**WINDOWS, "behavior": "Where is my card?", "code": LIST_GPUS, "log": "[]"},
            "windows-native-gpu",
            "2.15",
        ),
        (
            {**WINDOWS, "behavior": "CUDA is there.", "log": "Num GPUs Available:  0"},
            "windows-native-gpu",
            "WSL2",
        ),
        ({**WINDOWS, **NO_GPU, "tf_version": "2.10", "log": NO_DLL}, "missing-cuda-library", "`PATH`"),
        (
            {**NO_GPU, "tf_version": "2.11", "cuda_cudnn": "12.1", "log": NO_CUDART},
            "cuda-mismatch",
            "CUDA 11.2",
        ),
        (
            {**NO_GPU, "tf_version": "2.11", "cuda_cudnn": "11.8", "log": NO_CUDART},
            "missing-cuda-library",
            "8.1",
        ),
        (
            {**NO_GPU, "tf_version": "2.18", "log": "Cannot dlopen some GPU libraries"},
            "missing-cuda-library",
            "2.18.*",
        ),
        (
            {"tf_version": "2.8", "python": "3.12", "log": f"{NO_WHEEL}==2.10"},
            "unsupported-python",
            "2.10 has",
        ),
        ({"log": NO_WHEEL}, "unsupported-python", "3.10 to 3.14"),
        (
            {"tf_version": "2.19", "log": "ValueError: numpy.dtype size changed"},
            "numpy-abi",
            "Upgrade the last",
        ),
        (
            {"tf_version": "2.8", "log": "TypeError: Descriptors cannot not be created directly."},
            "protobuf-mismatch",
            "<3.20",
        ),
        ({"tf_version": "2.17", "log": IN_KERAS.format("layers/layer")}, "keras-redirect", "tf_keras"),
        (ILLEGAL, "no-avx", "AVX"),
        ({**ILLEGAL, "behavior": "My CPU does not support AVX."}, "no-avx", "AVX"),
        ({**WINDOWS, "behavior": "The card sits idle.", "code": LIST_GPUS}, "windows-native-gpu", "WSL2"),
        ({**WINDOWS, "behavior": "I installed CUDA.", "log": NO_DLL}, "windows-native-gpu", "WSL2"),
        ({"log": "ImportError: `legacy` is not supported in Keras 3."}, "keras-redirect", "migration"),
        (
            {"log": "InternalError: libdevice not found at ./libdevice.10.bc"},
            "libdevice-not-found",
            "XLA_FLAGS",
        ),
        (
            {"log": "NotFoundError: dlopen(/a/libmetal_plugin.dylib): Symbol not found"},
            "metal-mismatch",
            "metal",
        ),
        ({"behavior": 'Import "tensorflow.keras" could not be resolved'}, "editor-import", "import keras"),
    ],
)
def test_advice(answers, wanted, advised):
    diagnosis = diagnose(filled(**answers), PROFILE)
    assert diagnosis.id == wanted
    assert advised in diagnosis.advice
    assert any(diagnosis.evidence.text in answer for answer in answers.values())


@pytest.mark.parametrize(
    "answers",
    [
        {**WINDOWS, "gpu": "Not using GPU", "behavior": "Saving fails.", "log": "OSError: no"},
        {**WINDOWS, **NO_GPU, "os": "Windows 11, WSL2", "code": LIST_GPUS},
        {**WINDOWS, "behavior": "Under WSL my GPU is not detected.", "code": LIST_GPUS},
        {**WINDOWS, **NO_GPU, "tf_version": "2.2", "code": LIST_GPUS},
        {"tf_version": "2.11", "behavior": "The sum is off.", "log": NO_CUDART},
        {"tf_version": "2.11", "behavior": "I don't have a GPU.", "log": NO_CUDART},
        {
            "tf_version": "2.11",
            "behavior": "It aborts on GPU.",
            "log": f"{NO_CUDART}\nF a.cc:1] Check failed: x",
        },
        {"tf_version": "2.17", "python": "3.11", "log": NO_WHEEL},
        {"tf_version": "2.17", "python": "3.13", "log": f"{NO_WHEEL}-addons"},
        {
            "tf_version": "2.17",
            "log": IN_KERAS.format("layers/input_spec") + " is incompatible with the layer",
        },
        {"tf_version": "2.17", "log": "keras==2.15.0\nValueError: Could not locate class 'Mine'"},
        {
            "tf_version": "2.17",
            "log": "WARNING:absl:`lr` is deprecated in Keras 3.\nOSError: the disk is full",
        },
        {"tf_version": "2.15", "log": IN_KERAS.format("layers/layer")},
        {"tf_version": "2.17", "log": IN_KERAS.format("backend/tensorflow/nn")},
        {**ILLEGAL, "code": "import tensorflow as tf\ntf.ones(1)"},
        {**ILLEGAL, "os": "Ubuntu on a Jetson Nano"},
        {**WINDOWS, "log": "ImportError: DLL load failed while importing _ssl: not found"},
        {**WINDOWS, "log": "ImportError: DLL load failed while importing cv2: not found"},
        {"type": "Feature Request", "behavior": "Please add wheels.", "log": NO_WHEEL},
        {"behavior": "It fails.", "code": "https://colab.research.google.com/drive/abc"},
        {"behavior": "`tf.ones([-1])` fails."},
        {"behavior": "Is there any way to convert a tensor?"},
    ],
)
def test_near_misses_get_no_advice(answers):
    assert diagnose(filled(**answers), PROFILE) is None


def test_only_what_is_missing_is_asked_for():
    bare = diagnose(filled(behavior="It fails, @everyone.", code="n/a", log="see title"), PROFILE).advice
    fuller = diagnose(filled(behavior="It fails.", tf_version="2.17", os="Ubuntu"), PROFILE).advice
    assert [word in bare for word in ("script", "version", "system", "@")] == [True, True, True, False]
    assert [word in fuller for word in ("script", "version", "system")] == [True, False, False]


def test_a_repositorys_wording_can_replace_ours():
    assert diagnose(filled(**ILLEGAL), PROFILE).override_key == "cuda_comment"
    path = r"Could not install packages: [Errno 2] No such file or directory: 'C:\a\tensorflow\include\b.h'"
    assert diagnose(filled(log=path), PROFILE).override_key == "windows_comment"


@pytest.mark.parametrize(
    ("answers", "noted"),
    [
        ({"cuda_cudnn": "12.6/9.5", "python": "3.12"}, []),
        ({"cuda_cudnn": "11.8/8.6"}, ["CUDA 12.5", "cuDNN 9.3"]),
        ({"cuda_cudnn": "12/9"}, []),
        ({"cuda_cudnn": "12.5/9.1"}, ["cuDNN 9.3"]),
        ({"python": "3.13"}, ["Python 3.9 to 3.12"]),
        ({"cuda_cudnn": "11.8", "os": "Windows 11"}, []),
        ({"cuda_cudnn": "11.8", "tf_version": "2.18.0-dev20240801"}, []),
        ({"cuda_cudnn": "11.8", "behavior": "The sum is wrong on GPU."}, []),
    ],
)
def test_build_notes(answers, noted):
    notes = build_notes(filled(**{"tf_version": "2.18", **NO_GPU, **answers}), PROFILE)
    assert all(words in note for words, note in zip(noted, notes, strict=True))


@pytest.mark.parametrize(
    "fault", [{"advice": "{body}"}, {"advice": "{cuda.__class__}"}, {"signs": ["(?=a)"]}]
)
def test_a_faulty_problem_is_refused(fault):
    with pytest.raises(ValidationError):
        Problem(**{"id": "x", "signs": ["a"], "advice": "b", **fault})
