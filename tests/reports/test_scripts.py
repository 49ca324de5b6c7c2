import ast

import pytest

from bot.config.profile import load_profile
from bot.reports.read import report_from_script
from tests.reports.writing import cases, filled, read, read_case

IMPORT = "import tensorflow as tf\n"
PLAIN = f"{IMPORT}x = tf.ones([2])\nprint(x)\n"
LOOP = f"{IMPORT}for i in range(2):\n    x = tf.ones([i,\n        2])\nprint(x)\n"


def meaning(source):
    return ast.dump(ast.parse(source))


@pytest.mark.parametrize("case", cases("scripts"), ids=lambda case: case["name"])
def test_crash_reports_give_the_script_that_was_meant(case):
    report = read_case(case)
    wanted, found = ast.parse(case["script"]).body, ast.parse(report.script.source).body
    imports = [{ast.dump(node) for node in body if isinstance(node, ast.Import)} for body in (wanted, found)]
    rest = [[ast.dump(node) for node in body if not isinstance(node, ast.Import)] for body in (wanted, found)]
    assert (imports[0], rest[0]) == (imports[1], rest[1])
    assert case["version"].startswith(report.environment.version)


@pytest.mark.parametrize(
    ("pasted", "meant", "repair"),
    [
        (f"```python\n{PLAIN}```", PLAIN, "fence"),
        (f"Here's the code (it's short):\n{PLAIN}That's all, thanks!", PLAIN, "prose"),
        (f"Code\n{PLAIN}tf.ones(2) is where it crashes for me", PLAIN, "prose"),
        (f"https://example.org/a?b=1\n{PLAIN}", PLAIN, "prose"),
        (f"python\n{PLAIN}", PLAIN, "prose"),
        (f"if you run this:\n{PLAIN}", PLAIN, "prose"),
        (f"import the library and run\n{PLAIN}", PLAIN, "prose"),
        (f"{PLAIN}Killed", PLAIN, "output"),
        (f"{PLAIN}ValueError: bad", PLAIN, "output"),
        (f"{PLAIN}tf.Tensor([1. 1.], shape=(2,), dtype=float32)", PLAIN, "output"),
        (f"{PLAIN}tf.Tensor(1.0, shape=(), dtype=float32)", PLAIN, "output"),
        (f"{PLAIN}array([1, 2])", PLAIN, "output"),
        (f"{PLAIN}\nOutput:\ntf.Tensor(\n[[1 2]\n [3 4]], shape=(2, 2), dtype=int32)", PLAIN, "output"),
        (f"{PLAIN}[1]    4242 segmentation fault  python a.py", PLAIN, "output"),
        (
            f'{PLAIN}Traceback (most recent call last):\n  File "a.py", line 1\n    f(x)\nOSError: no',
            PLAIN,
            "output",
        ),
        (f"{IMPORT}2024-01-01 10:00:00.1: I a.cc:1] hello\nx = tf.ones([2])\nprint(x)", PLAIN, "output"),
        (f"$ cat a.py\n{PLAIN}$ python a.py\nAborted (core dumped)", PLAIN, "shell"),
        (f"pip install tensorflow \\\n  numpy\n%matplotlib inline\n{PLAIN}", PLAIN, "shell"),
        (f"python3 - <<'EOF'\n{PLAIN}EOF", PLAIN, "shell"),
        ('python -c "import tensorflow as tf; x = tf.ones([2]); print(x)"', PLAIN, "shell command"),
        (f"$ python3 -c '\n{PLAIN}'\nSegmentation fault", PLAIN, "shell command"),
        (f"{IMPORT}x = tf.ones([2])\n%time print(x)", PLAIN, "notebook"),
        (">>> import tensorflow as tf\n>>> x = tf.ones([2])\n>>> print(x)\nf(1)", PLAIN, "prompts"),
        (
            'Python 3.11.2 (main) [GCC 12] on linux\nType "help" for more information.\n'
            ">>> import tensorflow as tf\n>>> for i in range(2):\n...     x = tf.ones([i,\n... 2])\n...\n>>> print(x)",
            LOOP,
            "prompts",
        ),
        (
            "In [1]: import tensorflow as tf\n\nIn [2]: x = tf.ones([2])\n   ...: print(x)\nOut[2]: 3",
            PLAIN,
            "prompts",
        ),
        (LOOP.replace("\n", "\n    "), LOOP, "indentation"),
        ("  " + LOOP.replace("\n", "\n  "), LOOP, "indentation"),
        (LOOP.replace("    ", "\u00a0" * 4), LOOP, "invisible"),
        ("".join(f"> {line}\n" for line in LOOP.splitlines()), LOOP, "quote marks"),
        ("".join(f"{at} {line}\n" for at, line in enumerate(LOOP.splitlines(), 1)), LOOP, "line numbers"),
        (f"`{PLAIN.strip()}`", PLAIN, "backticks"),
        (f"{IMPORT}tf.print(\u201ca\u201d, '\u201c')", f"{IMPORT}tf.print('a', '\u201c')", "curly"),
        (f"{IMPORT}tf.print(1 &lt; 2)", f"{IMPORT}tf.print(1 < 2)", "entities"),
        (f"{IMPORT}tf.raw\\_ops.Abs(x='\\\\_')", f"{IMPORT}tf.raw_ops.Abs(x='\\\\_')", "escapes"),
        (f"{IMPORT}x = 1 + \\ \n tf.ones(1)", f"{IMPORT}x = 1 + tf.ones(1)", "continuation"),
        (
            f"{IMPORT}class A(tf.Module):\n def **init**(s): f()",
            f"{IMPORT}class A(tf.Module):\n def __init__(s): f()",
            "bold",
        ),
        ("x = tf.ones([2])\nprint(x)", PLAIN, "added import tensorflow as tf"),
    ],
)
def test_repairs(pasted, meant, repair):
    script = filled(code=pasted).script
    assert meaning(script.source) == meaning(meant)
    assert any(repair in said for said in script.repairs)


@pytest.mark.parametrize(
    "source",
    [
        LOOP,
        f"{IMPORT}seen: dict[str, int | None] = {{\n'a': 1}}\ns = '''\n`quoted`\n'''\ntf.print(s, seen)\n",
        f"{IMPORT}class Result:\n    error: str\n    value = tf.ones(1)\n",
        f'{IMPORT}s = """\n>>> f()\nError: no\n!pip install x\n  ### Heading\nSome words here\n"""\ntf.print(s)\n',
        f"{IMPORT}x = (tf.ones(1)\n  % 2\n  != 3)\n",
        f"{IMPORT}cd = tf.ones(1)\nsource = cd\nexport (source)\nERROR: int = 3\n",
        f"{IMPORT}### Build the model\n\nnp = 3\ntf.print(np.real)\n",
        f"from numpy import array\n{IMPORT}array([1], dtype=tf.int8)\n",
        f"{IMPORT}import os\nos.system(\"python -c 'print(1)'\")\n",
        f"{IMPORT}def f(x):\n    '''Says so.'''\n    match x:\n        case 1:\n            ...\n    x\nf(1)\n",
        f"{IMPORT}a, (b, c) = 1, (2, 3)\n[tf.ones(i) for i in (a, b)]\n(d, e) = a, c\nd.real\n-tf.ones(1)\n",
    ],
)
@pytest.mark.parametrize("before", ["", "Run the code below:\n"])
def test_valid_code_keeps_its_meaning(source, before):
    script = filled(code=before + source).script
    assert meaning(script.source) == meaning(source)
    assert bool(script.repairs) == bool(before)


def test_a_broken_statement_is_kept_and_said_not_to_parse():
    script = filled(code=f"{IMPORT}x = tf.ones([2 3])\ntf.print(x)").script
    assert "[2 3]" in script.source
    assert not script.parses


def test_a_missing_import_comes_after_the_variables_that_it_reads():
    source = filled(code="os.environ['A'] = '0'\n@tf.function\ndef f(): pass\nf()").script.source
    assert source.splitlines()[:3] == ["import os", "os.environ['A'] = '0'", IMPORT.strip()]


@pytest.mark.parametrize(
    ("use", "added"),
    [
        ("glob('*')", "from glob import glob"),
        ("glob.glob('*')", "import glob"),
        ("tensorflow(1)", "from tensorflow import tensorflow"),
    ],
)
def test_a_missing_name_that_is_called_is_not_imported_as_a_module(use, added):
    assert filled(code=f"{PLAIN}{use}").script.repairs == (f"added {added}",)


@pytest.mark.parametrize(
    "pasted", [f"export A=0\n{PLAIN}", f"{PLAIN}$ A=0 python a.py", f"%env A=0\n{PLAIN}"]
)
def test_the_shells_variables_are_set_before_the_import(pasted):
    assert meaning(filled(code=pasted).script.source) == meaning(f"import os\nos.environ['A'] = '0'\n{PLAIN}")


def test_packages_on_pip_lines():
    code = f"!pip install -q 'loguru>=0.7' -r more.txt -i https://x.invalid tensorflow==2.17 ./a.whl\n{PLAIN}"
    assert filled(code=code).script.requested_packages == ("loguru", "tensorflow")


@pytest.mark.parametrize(
    "body",
    [
        f"It crashes.\n{PLAIN}Any ideas?",
        f"It crashes: ```python\n{PLAIN.strip()}```",
        f"```{PLAIN}```",
        f"~~~py\n{PLAIN}~~~",
        f"<pre><code>{PLAIN}</code></pre>",
        f"<details><summary>Code</summary>\n\n```\n{PLAIN}```\n</details>",
        "1. Run\n   ```\n" + "".join(f"   {line}\n" for line in PLAIN.splitlines()) + "   ```",
        "Run `import tensorflow as tf; x = tf.ones([2]); print(x)` and see.",
        f"```\n{IMPORT}```\nthen\n```\nx = tf.ones([2])\n```\nand\n```\nprint(x)\n```",
        f"This works:\n```\n{IMPORT}tf.zeros(1)\n```\nThis crashes:\n```\n{PLAIN}```",
        f"```\n{PLAIN}```\nA workaround:\n```\ntf.print(x)\n```",
        f"The cause:\n```python\ndef ones(shape):\n    return _fill(shape)\n```\n```python\n{PLAIN}```",
        f"```cpp\nint main() {{\n  return 0;\n}}\n```\n```python\n{PLAIN}```",
    ],
)
def test_the_script_is_found_wherever_it_is(body):
    assert meaning(read(body).script.source) == meaning(PLAIN)


@pytest.mark.parametrize(
    "code",
    [
        "n/a",
        "See the notebook (it is public).",
        "bazel build //tensorflow/tools/pip_package:wheel",
        "import org.tensorflow.Graph;\nGraph g = new Graph();\ng.close();",
        "import TensorFlowLite\nlet i = try Interpreter(modelPath: path)\nguard let x = i.run() else {\n}",
        'Traceback (most recent call last):\n  File "a.py", line 1\n    import tensorflow as tf\nImportError: x',
    ],
)
def test_what_is_no_script(code):
    assert filled(code=code).script is None


@pytest.mark.parametrize(
    ("code", "language"),
    [
        ('#include "tensorflow/c/c_api.h"\nint main(void) {\n  TF_NewStatus();\n}\n', "c"),
        ("#include <vector>\nint main() {\n  std::vector<int> v;\n}\n", "c++"),
    ],
)
def test_native_code(code, language):
    script = filled(code=f"Compile this:\n{code}Segmentation fault").script
    assert (script.source, script.language) == (code, language)


def test_a_notebook_link_is_kept():
    report = filled(code="See https://colab.research.google.com/drive/abc.")
    assert (report.script, report.script_links) == (None, ("https://colab.research.google.com/drive/abc",))


def test_a_bare_script_is_taken_as_it_is():
    profile = load_profile("tensorflow")
    assert (
        report_from_script(f"# Title\n{PLAIN}Killed\n", profile, "a.py").script.source
        == f"# Title\n{PLAIN}Killed\n"
    )
    assert report_from_script("int main() {}", profile, "a.CC").script.language == "c++"
    assert not report_from_script("def (", profile, "a.py").script.parses
