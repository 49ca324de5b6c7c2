"""Puts the environment together. The log beats the answers, and the answers beat the prose."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypeVar

from bot.config.profile import Profile
from bot.config.reading import Role, System
from bot.reports.cuda import cudnn_from_code, read_cuda
from bot.reports.gpus import read_gpu_memory, read_gpu_model
from bot.reports.model import Environment
from bot.reports.passages import Passage
from bot.reports.systems import read_system, system_of_paths
from bot.reports.versions import (
    Release,
    read_python,
    read_release,
    release_in_prose,
    release_of_set_up,
    releases_named,
    series,
)

T = TypeVar("T")
Answers = Mapping[Role, Sequence[str]]

_LONGEST_ANSWER = 600  # what follows is the reporter's story, typed into the wrong field
_MOST_ANSWERS = 8
_LOG_PYTHON = re.compile(r"python(3)\.?(\d\d?)[\\/]{1,2}(?:lib[\\/]{1,2})?(?:site|dist)-packages")
_PYTHON_BANNER = re.compile(r"^python (3\.\d\d?\.\d\d?)\b", re.MULTILINE | re.ASCII)
_LOG_CUDA = re.compile(r"cuda compilation tools, release (\d\d?\.\d)", re.ASCII)
_SAID_PYTHON = re.compile(r"python(?: version)?(?: is)?[ :=`*]{0,4}v?([23]\.\d[\d.]{0,5})")
_SAID_CUDA = re.compile(r"cud(?:a|nn)(?: toolkit| version)?[ :=`*-]{0,4}v?\d[\d.]{0,9}")
_SAID_SYSTEM = re.compile(
    r"\b(?:on|using|under|with|running) (?:an? |my |native )?"
    r"((?:windows|wsl|ubuntu|linux|debian|mac|android|ios)[^.,\n]{0,25})"
)
_SAID_GPU = re.compile(r"\b(?:[rg]tx ?\w{3,7}(?: ti)?|tesla \w{2,5}|[ahv]100)\b")


def read_environment(
    answers: Answers, log: str, prose: str, profile: Profile, set_up: str = "", listed: Sequence[str] = ()
) -> Environment:
    """`set_up` is free text that answers a question such as "Versions", and `listed` the runtime's entries in lists."""
    short = {role: [_start(text) for text in texts[:_MOST_ANSWERS]] for role, texts in answers.items()}
    lower_log, words, set_up = log.lower(), prose.lower(), set_up.lower()
    logged = Passage([log])
    release = _release(short.get("version", []), lower_log, set_up, listed, words, profile)
    loaded = logged.captured(profile.reading.cudnn_in_log, _MOST_ANSWERS)
    cuda, cudnn = _cuda(short, lower_log, words, loaded)
    model, memory = _gpu(
        short.get("gpu", []), logged.captured(profile.reading.gpu_in_log, _MOST_ANSWERS), prose
    )
    return Environment(
        version=release.version,
        nightly=release.nightly,
        cuda=cuda,
        cudnn=cudnn,
        gpu_model=model,
        gpu_memory_gb=memory,
        python=_python([*short.get("python", []), *_SAID_PYTHON.findall(set_up)[:1]], lower_log, words),
        os=_system(short, lower_log, words),
    )


def _start(answer: str) -> str:
    return answer[:_LONGEST_ANSWER].partition("\n\n")[0]


def _first(read: Callable[[str], T | None], texts: Iterable[str]) -> T | None:
    return next(filter(None, map(read, texts)), None)


def _only(values: Iterable[T]) -> T | None:
    """Text that names several compares them, and so does not say which one is the reporter's."""
    distinct = set(values)
    return distinct.pop() if len(distinct) == 1 else None


def _release(
    answers: list[str], log: str, set_up: str, listed: Sequence[str], words: str, profile: Profile
) -> Release:
    answered = [read_release(answer, profile) for answer in answers]
    if set_up and not any(release.version for release in answered):
        answered.append(release_of_set_up(set_up, profile))
    typed = next((release for release in answered if release.version), answered[0] if answered else Release())
    logged = _only(releases_named(log, profile, in_log=True))
    if logged and logged.version and not typed.nightly:
        same = typed.version and f"{logged.version}.".startswith(f"{typed.version}.")
        return typed if same or any(logged.version in answer for answer in answers) else logged
    if typed.version or typed.nightly:
        return typed
    entry = read_release(listed[0], profile) if listed else Release()
    return entry if entry.version else release_in_prose(words, profile)


def _python(answers: list[str], log: str, words: str) -> str | None:
    typed = _first(read_python, answers)
    logged = _only(".".join(parts) for parts in _LOG_PYTHON.findall(log))
    typed = typed or _only(_PYTHON_BANNER.findall(log))
    if logged and (not typed or series(typed) != logged):
        return logged
    return typed or _only(filter(None, map(read_python, _SAID_PYTHON.findall(words))))


def _cuda(answers: Answers, log: str, words: str, logged_cudnn: list[str]) -> tuple[str | None, str | None]:
    texts = [*answers.get("cuda", []), *(f"cudnn {text}" for text in answers.get("cudnn", []))]
    typed = [read_cuda(text) for text in texts]
    said = [read_cuda(text) for text in _SAID_CUDA.findall(words)[:_MOST_ANSWERS]]
    cuda, cudnn = (
        next(filter(None, (pair[at] for pair in typed)), None)
        or _only(filter(None, (pair[at] for pair in said)))
        for at in (0, 1)
    )
    loaded = _only(cudnn_from_code(text) if text.isdigit() else text for text in logged_cudnn)
    return _only(_LOG_CUDA.findall(log)) or cuda, loaded or cudnn


def _gpu(answers: list[str], devices: list[str], prose: str) -> tuple[str | None, float | None]:
    model, memory = _first(read_gpu_model, answers), _first(read_gpu_memory, answers)
    logged = _first(read_gpu_model, devices)
    if logged and (not model or re.findall(r"\d+", model) != re.findall(r"\d+", logged)):
        model, memory = logged, memory if not model else None
    if not model and (said := _SAID_GPU.search(prose.lower())):
        model = read_gpu_model(said[0].upper())
    measured = _first(read_gpu_memory, (text for text in devices if text[:1].isdigit()))
    return model, measured or memory or _first(read_gpu_memory, devices)


def _system(answers: Answers, log: str, words: str) -> System | None:
    systems = [system for system in map(read_system, answers.get("os", [])) if system]
    typed = "wsl" if "wsl" in systems else next(iter(systems), None)
    device = _first(read_system, answers.get("mobile", []))
    said = [] if typed and typed not in {"windows", "linux"} else _SAID_SYSTEM.findall(words)[:_MOST_ANSWERS]
    stated = (
        typed
        or (device if device in {"android", "ios"} else None)
        or _only(filter(None, map(read_system, said)))
    )
    logged = system_of_paths(log)
    if logged == "linux" and (stated == "wsl" or any(text.startswith("wsl") for text in said)):
        return "wsl"
    return stated if stated in {"android", "ios"} else logged or stated  # a phone's model is built elsewhere
