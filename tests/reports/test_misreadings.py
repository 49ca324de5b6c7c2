import pytest

from tests.reports.writing import filled, read

SCRIPT = "import tensorflow as tf\nprint(tf.ones(1))"


@pytest.mark.parametrize(
    ("body", "version", "nightly"),
    [
        ("With PyTorch 2.9 and earlier this is fine. On 2.11 it raises.", "2.11", False),
        ("It works in torch 2.12, but crashes in torch 2.11.", "2.11", False),
        ("torch 2.12 works, torch 2.11 fails", "2.11", False),
        ("With torch 2.9, there is no error.", None, False),
        ("It raises since 2.7.1.", "2.7.1", False),
        ("It fails with 0.5 and on 3.12, in torch 2.6.", "2.6", False),
        ("It fails with 2.5 as the scale.", None, False),
        ("I see it on the latest nightly.", None, True),
        ("It works on torch 2.8 and crashes on nightly.", None, True),
        ("I have not tried it on nightly.", None, False),
        ("It is fixed in nightly.", None, False),
        ("### Versions\n\n2.6.0+cu124", "2.6.0", False),
        ("### Versions\n\nnightly", None, True),
        ("### Versions\n\n```\nnumpy==2.2.1\ntorch==2.6.0\n```", "2.6.0", False),
        ("Like torch 2.7.\n### Versions\n\nPyTorch 2.6.0", "2.6.0", False),
        ("torch: 0.0\n### Versions\n\nPyTorch version: 2.13.0+cpu", "2.13.0", False),
        ("```\nnumpy: nan\ntorch: 1.5\n```", None, False),
    ],
)
def test_the_version_that_fails(body, version, nightly):
    environment = read(body, runtime="pytorch").environment
    assert (environment.version, environment.nightly) == (version, nightly)


@pytest.mark.parametrize(
    "answer", ["2.16 works, 2.15 fails", "works in 2.16; broken in 2.15", "2.15, ok on 2.16"]
)
def test_an_answer_that_names_a_version_that_works(answer):
    assert filled(tf_version=answer).environment.version == "2.15"


@pytest.mark.parametrize(
    "body",
    [
        "### Versions\n\nPython 3.13.4",
        "### System info\n\n```\nPython 3.13.4\n```",
        "```\nPython 3.13.4\n```",
    ],
)
@pytest.mark.parametrize("runtime", ["pytorch", "jax"])
def test_a_bare_python(body, runtime):
    environment = read(body, runtime=runtime).environment
    assert (environment.python, environment.version) == ("3.13.4", None)


@pytest.mark.parametrize(
    "instruction",
    [
        "We only take bugs and feature requests, not crashes of your own code.",
        "Describe your crash or feature request here.",
        "A clear and concise description of the crash.",
    ],
)
def test_a_templates_instruction_is_not_the_reporters(instruction):
    report = read(f"{instruction}\n\nThe layer returns the wrong shape.")
    assert (report.kind, report.prose) == ("bug", "The layer returns the wrong shape.")


@pytest.mark.parametrize(
    ("title", "kind"),
    [
        ("tf.ones does not match the documentation", "bug"),
        ("`add` returns the wrong dtype", "bug"),
        ("tf.ones and empty shapes", "bug"),
        ("Add support for empty shapes", "feature"),
        ("Add a better error message for empty shapes", "feature"),
        ("Typo in the docs of tf.ones: wrong name", "docs"),
    ],
)
def test_a_script_that_shows_a_fault_makes_a_bug(title, kind):
    assert read(f"```python\n{SCRIPT}\n```", title).kind == kind
