import ast
import dataclasses

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.config.profile import load_profile
from bot.reports.builds import build_notes
from bot.reports.problems import diagnose
from tests.reports.writing import HEADINGS, filled, read

PIECES = [
    *(f"### {label}" for label in HEADINGS.values()),
    *[
        "```",
        "```python",
        "````",
        "~~~",
        "`",
        "<!--",
        "-->",
        "<pre>",
        "</details>",
        "**Code**",
        "- [ ] ",
        "> ",
        "- OS: ",
    ],
    *[
        ">>> ",
        "... ",
        "import tensorflow as tf",
        "tf.f(",
        ")",
        "def f():",
        '"""',
        "'",
        "\\",
        "    ",
        "\t",
        "x = ",
        "#",
    ],
    *[
        "python -c '",
        "!pip install ",
        "%env A=1",
        "Traceback (most recent call last):",
        "#include <a>",
        ";",
        "\u201c",
    ],
    *[
        "2.17",
        "11.8/",
        "9",
        "GB",
        "RTX ",
        "cudnn",
        "\u0663.\u0663",
        "\x00",
        "\ud800",
        "\x0c",
        "\u2028",
        "\u00a0",
        "\u0130",
    ],
    *["\n"] * 12,
]
BODIES = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=60).map("".join)
STATEMENTS = [
    "x = tf.constant([1,\n  2])",
    "for i in range(2):\n    print(i)  # it's (fine",
    "@tf.function\ndef f(a):\n\n    return a % 2",
    's = """\nError: some words here\n>>> 1\n"""',
    "try:\n  tf.abs(1)\nexcept Exception as e:\n  print('Error: ' + str(e))",
    "if tf:\n    pass\nelse:\n    y = 1 + \\\n2",
    "with tf.device('CPU'): z = {'a': 1}",
    "tf.ones(1).numpy()",
    "assert tf is not None",
]
NOISE = [
    "Then it's run like so:",
    "!pip install x",
    "$ python a.py",
    "Aborted (core dumped)",
    "",
    "%load_ext x",
]


@given(BODIES, st.sampled_from(["tensorflow", "pytorch", "jax"]))
@settings(max_examples=400)
def test_any_text_is_read(body, runtime):
    report = read(body, body[:20], runtime)
    diagnose(report, load_profile(runtime))
    build_notes(report, load_profile(runtime))
    lines = body.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    assert all(0 <= line.number <= len(lines) for line in report.lines)
    if report.script and report.script.language == "python" and report.script.parses:
        assert ast.parse(report.script.source).body


@given(BODIES.filter(lambda body: "\r" not in body and "\ufeff" not in body))
def test_line_endings_and_a_bom_change_nothing(body):
    saved_on_windows = read("\ufeff" + body.replace("\n", "\r\n"))
    assert dataclasses.replace(saved_on_windows, body=body) == read(body)


@given(st.lists(st.tuples(st.sampled_from(NOISE), st.sampled_from(STATEMENTS)), min_size=1, max_size=6))
def test_noise_between_statements_never_changes_them(pairs):
    pasted = "import tensorflow as tf\n" + "".join(f"{noise}\n{statement}\n" for noise, statement in pairs)
    meant = "import tensorflow as tf\n" + "".join(f"{statement}\n" for _, statement in pairs)
    assert ast.dump(ast.parse(filled(code=pasted).script.source)) == ast.dump(ast.parse(meant))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "code", ["(" * 9000, "-" * 9000 + "1", "a." * 9000 + "a", "9" * 9000, "'\\d'", "1if 1else 2"]
)
def test_code_that_upsets_the_parser_is_still_a_script(code):
    assert code in filled(code=f"import tensorflow as tf\nx = {code}").script.source
