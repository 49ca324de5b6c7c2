"""Reports of a library whose profile holds only its name."""

import time

import pytest

from bot.config.profile import Profile
from bot.reports.read import read_report


def read(body, title="A report", name="algebra", module=None):
    running = {"packages": {"cpu": [name]}}
    profile = Profile.model_validate(
        {"name": name, "title": name, "module": module or name, "running": running}
    )
    return read_report(title, body, profile)


def fenced(code, language=""):
    return f"\n```{language}\n{code}\n```\n"


def statements(script):
    return [line for line in script.source.splitlines() if line]


WHOLE = "import algebra\nterm = algebra.Term(2)\nprint(term.fold())"
TRACEBACK = 'Traceback (most recent call last):\n  File "a.py", line 1\n    fold(x)\nTypeError: no'


@pytest.mark.parametrize(
    ("body", "code"),
    [
        (fenced(">>> fold(x + 1)\nx"), ["fold(x + 1)"]),
        (fenced(f"In [3]: fold(x)\n{TRACEBACK}"), ["fold(x)"]),
        ("See:\n\n>>> fold(x + 1)\nx\n\nThat is not what it should be.", ["fold(x + 1)"]),
        (fenced("t = al.Term(2)\nt.fold()"), ["t = al.Term(2)", "t.fold()"]),
        ("Try\n\n    t = Term(2)\n\n    t.fold()\n\nf(x) is then wrong", ["t = Term(2)", "t.fold()"]),
        ("First\n\n`t = al.Term(2)`\n\n`t.fold(3)`", ["t = al.Term(2)", "t.fold(3)"]),
        ("Here `fold(Term(2), 3)` gives 7.", ["fold(Term(2), 3)"]),
        (fenced("t = Term(2)\n(t @ t)"), ["t = Term(2)", "(t @ t)"]),
        (fenced("> fold(x**2)\n> (1, [(x, 2)])"), ["fold(x**2)"]),
        (f"{fenced('import algebra')}then{fenced('fold(x)')}", ["import algebra", "fold(x)"]),
        (
            f"{fenced('from algebra import *')}then{fenced('fold(x, y)')}",
            ["from algebra import *", "fold(x, y)"],
        ),
        (
            "{}and{}but this is wrong:{}It should be, as expected:{}".format(
                *map(fenced, [">>> t = Term(2)", ">>> t.size\n2", ">>> fold(y)\n0", ">>> fold(y)\n1"])
            ),
            ["t = Term(2)", "t.size", "fold(y)"],
        ),
    ],
)
def test_a_script_need_not_import_what_it_calls(body, code):
    script = read(body).script
    assert (statements(script), script.left_out) == (code, 0)


def test_a_call_in_the_title_is_taken_only_if_there_is_no_block():
    title = "[Bug]: fold(Term(2)) raises TypeError"
    assert read("As it says.", title).script.source == "fold(Term(2))\n"
    assert read(fenced(WHOLE), title).script.source == f"{WHOLE}\n"


NO_SCRIPTS = [
    "`fold(term, depth)` should be faster, and `fold(depth=2)` too.",
    fenced("if self.size:\n    fold(self.terms)"),
    fenced("terms = fold(terms)\nreturn Term(terms)"),
    fenced("model.fit(x_train)"),
    fenced("@@ -1,2 +1,2 @@\n import algebra\n algebra.fold(1)\n-a = 1\n+a = 2"),
    fenced(TRACEBACK),
    fenced("self = <algebra.tests.Case object>\n    def test(self):\n>       fold(1)\nE       TypeError"),
    fenced("import algebra; algebra.show_versions()"),
    fenced(">>> import algebra as al\n>>> print(al.__version__)\n1.2.3"),
]


@pytest.mark.parametrize("other", NO_SCRIPTS)
def test_what_is_neither_the_script_nor_another(other):
    assert read(other).script is None
    script = read(f"{other}\n\nAnd{fenced(WHOLE)}").script
    assert (script.source, script.left_out) == (f"{WHOLE}\n", 0)


def test_a_second_example_without_imports_is_counted():
    script = read(f"{fenced('Fold(1).run()')}or{fenced('Unfold(1).run()')}").script
    assert [other.source for other in script.others] == ["Unfold(1).run()\n"]


def test_a_second_example_under_another_heading_gets_the_set_up():
    script = read(f"{fenced(WHOLE)}### More\n{fenced('term.unfold(3)')}").script
    assert [statements(other)[-1] for other in script.others] == ["term.unfold(3)"]
    assert read(f"{fenced(WHOLE)}### More\n{fenced('term.fold()')}").script.left_out == 0


@pytest.mark.parametrize(("output", "left_out"), [("SyntaxError: invalid syntax", 0), ("4", 1)])
def test_a_session_goes_on_after_a_bad_line(output, left_out):
    script = read(fenced(f">>> t = Term(2)\n>>> fold(t 1)\n{output}\n>>> fold(t)\n3")).script
    assert (statements(script), script.left_out) == (["t = Term(2)", "fold(t)"], left_out)


@pytest.mark.parametrize(
    "body", [fenced(">>> fold(x)\nTerm(x, 2)"), f"{fenced('fold(x)')}which gives{fenced('Term(x, 2)')}"]
)
def test_output_that_looks_like_a_call_is_log(body):
    report = read(body)
    assert (report.script.source, report.log) == ("fold(x)\n", "Term(x, 2)")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("print algebra.fold(1)", "print(algebra.fold(1))"),
        ('print "a # b", 1  # two', 'print("a # b", 1)  # two'),
        ("for x in 'ab':\n    print max(x,\n  x)", "for x in 'ab':\n    print(max(x,\n  x))"),
    ],
)
def test_the_print_of_python_2(old, new):
    script = read(fenced(f"import algebra\n{old}")).script
    assert (script.source, script.repairs) == (f"import algebra\n{new}\n", ("rewrote Python 2's print",))


def test_a_notebook_displays(capsys):
    exec(read(f"### Code\n{fenced('display(str(1), 2)')}").script.source, {})
    assert capsys.readouterr().out == "'1' 2\n"


@pytest.mark.parametrize(
    ("body", "version"),
    [
        (fenced("INSTALLED VERSIONS\npython: 3.9.1\nalgebra: 2022.6.0\nnumpy: 1.26.4"), "2022.6.0"),
        (fenced("Python dependencies:\n  algebra: 1.5.dev0\n      pip: 24.1"), "1.5"),
        ("### Algebra Version\n\n3.4.0 through 3.7.1", "3.7.1"),
        ("### Algebra Version\n\nalg 1.2.0, pandas 2.2.0", "1.2.0"),
        ("### Algebra Version\n\npandas 2.2.0", None),
        ("### Algebra Version\n\npytest-algebra 2.2.0", None),
        (fenced(">>> import algebra as al\n>>> al.__version__\n'1.2.3'"), "1.2.3"),
        (fenced("In [1]: numpy.__version__\nOut[1]: '1.2.3'"), None),
        (fenced("import algebra; print(numpy.__version__, algebra.__version__)\n1.26.2 0.4.1"), "0.4.1"),
        (f"### Algebra/NumPy/Python version\n{fenced('1.11.4 1.26.2 sys.version_info(major=3)')}", "1.11.4"),
        (f"### Python and Algebra Versions\n{fenced('1.2.3' + chr(10) + '3.11.4 (main, 2023)')}", "1.2.3"),
        (f"### NumPy/Algebra versions\n{fenced('1.26.2')}", None),
        ("('NumPy', '1.11.2')\n('Algebra', '0.18')", "0.18"),
        ("Algebra 1.9 and under give 1.\nBut algebra 1.10 gives 2.", "1.10"),
        ("It is wrong in algebra v.1.6.2", "1.6.2"),
        ("It works with pandas 2.1.4, but fails with 2.2.0.", None),
    ],
)
def test_the_release(body, version):
    assert read(body).environment.version == version


@pytest.mark.parametrize(
    ("body", "listed"),
    [
        (fenced("python: 3.9.1\nalgebra: 1.0.0\n   numpy: 1.26.4\nCython: None"), {"numpy": "1.26.4"}),
        (
            fenced("Typing_Extensions==4.9\nnumpy==2.0.0rc1"),
            {"typing-extensions": "4.9", "numpy": "2.0.0rc1"},
        ),
        (fenced("numpy   1.26.4   py311h64a7726_0   conda-forge"), {"numpy": "1.26.4"}),
        ("- **NumPy version**: 1.26.4\n<!--\npandas 1.0.0\n-->", {"numpy": "1.26.4"}),
        ("It fails with NumPy 2.3.", {"numpy": "2.3"}),
        ("It works with NumPy 2.2, but fails with 2.3.", {"numpy": "2.3"}),
        ("It does not happen with NumPy 2.2.", {}),
        ("I tried NumPy 2.2 and 2.3.", {}),
        (f"Since NumPy 2.0 it fails.{fenced('numpy: 2.1.3')}", {"numpy": "2.1.3"}),
        (fenced("numpy: 0.25\nscipy: 1.2.x\nname_ 1.0.0"), {}),
    ],
)
def test_the_versions_of_other_packages(body, listed):
    assert dict(read(body).listed_versions) == listed


def test_a_long_list_is_cut():
    assert len(read("\n".join(f"p{number}==1.0" for number in range(900))).listed_versions) == 500


@pytest.mark.parametrize(
    "piece",
    [
        "a-",
        "a 1.1 ",
        "1.",
        "a.__version__\n",
        ">>> f(1 1)\n",
        "`f(1, 2)` gives\n",
        "a/",
        "(1, ",
        "    f(1)\n\n",
    ],
)
def test_a_long_text_is_read_quickly(piece):
    start = time.process_time()
    read(piece * (100_000 // len(piece)))
    assert time.process_time() - start < 5
