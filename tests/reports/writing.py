"""Writes reports as the forms do."""

import json
from pathlib import Path

from bot.config.profile import load_profile
from bot.reports.read import read_report

HEADINGS = {
    "type": "Issue type",
    "tf_version": "TensorFlow version",
    "os": "OS platform and distribution",
    "python": "Python version",
    "cuda_cudnn": "CUDA/cuDNN version",
    "gpu": "GPU model and memory",
    "behavior": "Current behavior?",
    "code": "Standalone code to reproduce the issue",
    "log": "Relevant log output",
}


def form_body(**answers):
    answers = {"type": "Bug", **answers}
    for key in {"code", "log"} & answers.keys():
        answers[key] = f"```shell\n{answers[key]}\n```"
    return "".join(
        f"### {label}\n\n{answers.get(key, '_No response_')}\n\n" for key, label in HEADINGS.items()
    )


def read(body, title="A report", runtime="tensorflow", forms=()):
    return read_report(title, body, load_profile(runtime), forms)


def filled(title="A report", **answers):
    return read(form_body(**answers), title)


def cases(name):
    """Public issues restated in new words. Their right answers are model-labelled."""
    return [json.loads(line) for line in (Path(__file__).parent / "cases" / f"{name}.jsonl").open()]


def read_case(case):
    title, _, body = case["issue"].partition("\n")
    return read(body, title[2:].strip(), case.get("runtime", "tensorflow"))
