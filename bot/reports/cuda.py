"""CUDA and cuDNN versions from a field that may hold either, both, or the driver's."""

import re

_TOKEN = re.compile(
    r"(?P<cudnn>cuda?[ _-]?d?nn|cu[ _-]?d+n+|cunn|cudd?n)|(?P<wheel>cu(?=1[0-3]\d\b))"
    r"|(?P<cuda>cuda|toolkit|nvcc|release)"
    r"|(?P<other>driver(?! (?:api|copyright))|smi|rocm|gcc|clang|python|tensorrt|trt|nccl"
    r"|ubuntu|jetpack|capability|compute|metal|opencl|directml|windows ?1[01]|win1[01]"
    r"|cublas|cufft|curand|cusolver|cusparse)"
    r"|(?P<number>(?<!\d)\d++(?:(?:\.{1,2}|,(?=\d(?:$|[ /])))\d++)*+)",
    re.ASCII,
)
_NOT_A_VERSION = re.compile(
    r"\bcu1\d\b|(?:\d\d?[_ ])?\d\d:\d\d:\d\d|\b\d{4}-\d\d-\d\d|x86[_-]64|\d{1,3} ?gi?b"
)
_WINDOWS_BUILD = re.compile(r"64_(1\d)(\d)\b")  # as in cudart64_112.dll
_HEADER = re.compile(r"cudnn_major\D{1,3}(\d)\D{1,30}cudnn_minor\D{1,3}(\d\d?)")
_OLD_CUDAS = {"7", "7.0", "7.5", "8", "8.0", "9", "9.0", "9.1", "9.2"}
_CUDA_MAJORS = range(10, 15)
_CUDNN_MAJORS = range(5, 10)


def read_cuda(answer: str) -> tuple[str | None, str | None]:
    """Since CUDA 10 the two have different major numbers, which says more than a label does."""
    text = _WINDOWS_BUILD.sub(r"\1.\2", _NOT_A_VERSION.sub(" ", answer.lower()))
    header = _HEADER.search(text)
    cuda, cudnn = None, f"{header[1]}.{header[2]}" if header else None
    unsure: list[tuple[str, str]] = []
    label = ""
    for token in _TOKEN.finditer(text):
        if token.lastgroup != "number":
            label = "" if (label, token.lastgroup) == ("cuda", "cudnn") else token.lastgroup or ""
            continue
        version = _two_numbers(token[0], label)
        major = int(version.partition(".")[0])
        if label != "other" and major in _CUDA_MAJORS:
            cuda = version if cuda is None or version.startswith(f"{cuda}.") else cuda
        elif label != "other" and major in _CUDNN_MAJORS:
            unsure.append((label, version))
        label = label if label == "cudnn" and major not in _CUDNN_MAJORS else ""
    if cuda is None and unsure and unsure[0][1] in _OLD_CUDAS:
        first_label = unsure[0][0]
        if first_label == "cuda" or (not first_label and len(unsure) > 1 and unsure[1][1] < "8"):
            cuda = unsure.pop(0)[1]
    labelled = [version for label, version in unsure if label == "cudnn"]
    versions = [version for _, version in unsure]
    cudnn = cudnn or next(iter(labelled or versions), None)
    return cuda, next((version for version in versions if version.startswith(f"{cudnn}.")), cudnn)


def cudnn_from_code(code: str) -> str:
    """cuDNN reports 8.9.2 as 8902, and 9.1.0 as 90100."""
    return f"{code[0]}.{int(code[1:-2])}"


def _two_numbers(typed: str, label: str) -> str:
    parts = [part[:6] for part in re.split(r"\D+", typed)[:2]]
    if len(parts) == 1 and len(typed) in {4, 5} and typed[0] in "789":
        return cudnn_from_code(typed)
    if label == "wheel":
        return f"{typed[:2]}.{typed[2:3]}"
    return ".".join(str(int(part)) for part in parts)
