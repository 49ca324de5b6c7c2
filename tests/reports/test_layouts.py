import pytest
import yaml

from bot import resources
from bot.errors import InputError
from bot.reports.forms import parse_form
from bot.reports.model import Environment
from tests.reports.writing import filled, form_body, read

SCRIPT = "import tensorflow as tf\ntf.ones(1)\n"
FORM = """
body:
  - type: markdown
    attributes: {value: Thanks!}
  - type: textarea
    id: story
    attributes: {label: Tell us, value: "Did it segfault? Say so here."}
  - type: textarea
    id: snippet
    attributes: {label: "Snippet (short!)", render: python}
  - type: checkboxes
    attributes: {label: Symptoms, options: [{label: Leak}, {label: Hang}]}
"""
ANSWERS = (
    "### Tell us\n\nDid it segfault? Say so here.\nIt is wrong.\n\n### Details\n\nVery.\n\n"
    f"### Snippet (short!)\n\n```python\n{SCRIPT}```\n```\n\n### Symptoms\n\n- [ ] Leak\n- [x] Hang\n"
)


def texts(report):
    return [line.text for line in report.lines]


def test_a_form_is_read_by_its_definition():
    report = read(ANSWERS, forms=["not: [yaml", "body: [{type: input, attributes: {label: Other}}]", FORM])
    assert report.fields == {
        "story": "Did it segfault? Say so here.\nIt is wrong.\n\n### Details\n\nVery.",
        "snippet": SCRIPT.strip(),
        "symptoms": "Hang",
    }
    assert report.script.source == SCRIPT
    assert not any("segfault" in text or "Leak" in text for text in texts(report))


def test_without_a_definition_keys_are_the_labels():
    fields = read("### Your dish?\n\nSoup\n\n```\n### No heading\n```\n\n### Colour\n\n_No response_").fields
    assert fields == {"your_dish": "Soup\n\n```\n### No heading\n```", "colour": ""}


def test_a_reporters_fence_does_not_swallow_the_next_heading():
    report = filled(code=f"{SCRIPT}```", log="Aborted (core dumped)\n```")
    assert report.fields["relevant_log_output"] == report.log == "Aborted (core dumped)"


def test_a_reporters_own_heading_stays_in_the_answer():
    answer = "Wrong.\n\n### My analysis\n\nA typo."
    assert filled(behavior=answer).fields["current_behavior"] == answer


def test_text_below_a_short_answer_is_part_of_the_story():
    report = filled(type="Bug\n\nSegmentation fault", python=f"3.8\n\nIt dies on 3.9.\n```\n{SCRIPT}```")
    assert (report.log, report.prose, report.script.source) == (
        "Segmentation fault",
        "It dies on 3.9.",
        SCRIPT,
    )
    assert report.environment.python == "3.8"


def test_the_older_form_fences_its_description():
    body = "<details><summary>Click to expand!</summary> \n \n " + form_body(
        tf_version="2.9", behavior="```shell\nA bug happened!\nIt dies.\nAborted (core dumped)\n```"
    )
    report = read(body.rstrip() + "</details>")
    assert (report.kind, report.prose, report.log) == ("bug", "It dies.", "Aborted (core dumped)")


def test_a_markdown_template():
    report = read(
        "<!-- Does it\nsegfault? -->\nPlease go to Stack Overflow for help and support:\n\n**System information**\n"
        "- OS Platform and Distribution (e.g., Linux Ubuntu 16.04):\n"
        "-   **Mobile device (e.g. iPhone 8) if the issue\n    happens on a mobile device**:\n"
        "-   **TensorFlow version (use command below)**: 2.4.1\n- Python version (3.8):\n\n"
        f"**Describe the current behavior** It fails.\n\n**Standalone code to reproduce the issue**\n{SCRIPT}"
    )
    assert report.environment == Environment(version="2.4.1", python="3.8")
    assert (report.prose.strip(), report.script.source) == ("It fails.", SCRIPT)
    assert report.fields["tensorflow_version"] == "2.4.1"


def test_lines_have_their_numbers_and_parts():
    report = read(f"It dies.\n\n```\n{SCRIPT}Killed\n```\n- [ ] leak\nValueError: no", title="Hello")
    assert [(line.number, line.part) for line in report.lines] == [
        *[(0, "title"), (1, "prose"), (4, "script"), (5, "script"), (6, "log"), (9, "log")]
    ]


def test_our_own_form():
    text = (resources.TEMPLATES / "issue_form.yml").read_text()
    answers = {
        "description": "It dies.", "script": f"```python\n{SCRIPT}```", "log": "Boom", "version": "2.17.0",
        "os": "WSL2", "python": "3.11", "gpu": "T4 16GB", "cuda": "12.3", "cudnn": "9",
    }  # fmt: skip
    elements = [element for element in yaml.safe_load(text)["body"] if "id" in element]
    body = "".join(f"### {item['attributes']['label']}\n\n{answers[item['id']]}\n\n" for item in elements)
    assert read(body, forms=[text]).fields == answers
    for report in read(body, forms=[text]), read(body):
        assert report.environment == Environment("2.17.0", False, "12.3", "9", "T4", 16, "3.11", "wsl")
        assert (report.kind, report.script.source, report.log) == ("bug", SCRIPT, "Boom")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("name: x", "no `body` list"),
        ("body: [3]", "element 1 of `body` has no `type`"),
        ("body: [{type: input}]", "has no `attributes.label`"),
        ("body: [", r"f\.yml:\d"),
        ("[" * 5000, "nest"),
    ],
)
def test_a_broken_form_names_its_fault(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_form(text, "f.yml")


@pytest.mark.parametrize(
    ("title", "answers", "kind"),
    [
        ("Conv is wrong", {}, "bug"),
        ("How to freeze a layer", {}, "support"),
        ("How to stop this?", {"log": "ValueError: no"}, "bug"),
        ("Typo in the docs", {}, "docs"),
        ("Cannot install", {}, "build/install"),
        ("Help", {"log": "FAILED: Build did NOT complete successfully"}, "build/install"),
        ("It dies", {"type": "Support", "log": "Segmentation fault"}, "bug"),
        ("Wheels", {"type": "Feature Request", "behavior": "Please add them. DLL load failed"}, "feature"),
        ("More examples", {"type": "Documentation Feature Request"}, "docs"),
        ("Matmul is slower in 2.17", {"type": "Others"}, "performance"),
    ],
)
def test_kinds(title, answers, kind):
    assert filled(title, **answers).kind == kind


def test_source_paths_come_most_telling_first():
    log = r"""2024-01-01 00:00:00: I tensorflow/core/util/port.cc:113] hello
E external/local_xla/xla/cuda/cuda_fft.cc:477] Unable to register cuFFT factory
  File "/home/a/tensorflow/train.py", line 1, in <module>
  File "/home/tensorflow/python/lib/site-packages/numpy/a.py", line 1, in f
  File "C:\env\site-packages\tensorflow\python\ops\outer.py", line 1, in f
  File "/env/site-packages/tensorflow/python/ops/inner.py", line 2, in g
E external/local_xla/xla/service/gpu/a.cc:4] failed
2024-01-01 00:00:00: F ./tensorflow/core/kernels/pool.h:17] Check failed: d < dims()"""
    assert filled(log=log).source_paths == (
        "tensorflow/core/kernels/pool.h",
        "third_party/xla/xla/service/gpu/a.cc",
        "tensorflow/python/ops/inner.py",
        "tensorflow/python/ops/outer.py",
    )
