"""Which of a report's blocks become the script."""

import pytest

from tests.reports.writing import filled, read

IMPORT = "import tensorflow as tf\n"
GOOD = f"{IMPORT}print(tf.zeros(1))\n"
BAD = f"{IMPORT}print(tf.ones(-1))\n"
OTHER = f"{IMPORT}print(tf.eye(-1))\n"


def fenced(code):
    return f"\n```python\n{code}```\n"


def statements(script):
    return [line for line in script.source.splitlines() if line]


@pytest.mark.parametrize("heading", ["", "### Standalone code to reproduce the issue\n\n"])
@pytest.mark.parametrize(
    "words",
    [
        "This sample will work normally",
        "A workaround for the crash:",
        "For comparison:",
        "This one does not raise an error:",
        "The old script:",
        "To avoid the error I use",
    ],
)
def test_a_contrast_is_not_the_script(heading, words):
    script = read(f"{heading}{words}{fenced(GOOD)}And now{fenced(BAD)}").script
    assert (script.source, script.left_out) == (BAD, 0)


@pytest.mark.parametrize("words", ["This works on CPU but fails on GPU:", "Minimal working example:"])
def test_words_that_only_sound_like_a_contrast(words):
    assert read(f"{words}{fenced(BAD)}Also{fenced(OTHER)}").script.source == BAD


def test_a_script_that_used_to_work_is_still_the_script():
    body = f"This worked until the upgrade:{fenced(BAD)}See{fenced('tf.ones(shape)' + chr(10))}"
    assert read(body).script.source == BAD


def test_an_update_replaces_the_first_script():
    script = read(f"It crashes:{fenced(OTHER)}EDIT: a smaller script{fenced(BAD)}").script
    assert (script.source, script.left_out) == (BAD, 0)


def test_the_failing_block_gets_the_set_up_of_the_control_and_not_its_call():
    control = (
        f"{IMPORT}from a import Rows\nrows = Rows()\nrows.add(1)\nsize = 1\nprint(tf.ones(size), rows)\n"
    )
    failing = "size = -1\nprint(tf.ones(size), rows)\n"
    script = read(f"This is fine:{fenced(control)}But this throws:{fenced(failing)}").script
    assert statements(script) == [*control.splitlines()[:4], *failing.splitlines()]


def test_every_step_of_a_story_is_kept():
    steps = [
        f"{IMPORT}SIZE = 3\nmodel = tf.Module()\n",
        "def path():\n    SIZE = 4\n    return str(SIZE)\n",
        "tf.saved_model.save(model, path())\n",
        "tf.saved_model.load(path()).f(SIZE)\n",
    ]
    body = "First{}then{}then{}and this fails{}".format(*map(fenced, steps))
    assert statements(read(body).script) == "".join(steps).splitlines()


def test_lines_that_are_quoted_from_the_script_are_not_run_again():
    whole = f"{IMPORT}x = tf.ones(2)\ny = tf.abs(x)\nprint(y)\n"
    assert (
        read(f"{fenced(whole)}The error comes from{fenced('y = tf.abs(x)' + chr(10))}").script.source == whole
    )


@pytest.mark.parametrize(
    "code",
    [
        f"Overflow:\n{BAD}\nUnderflow:\n{OTHER}",
        f"```python\n{BAD}```\n```python\n{OTHER}```\n```python\n{OTHER}```",
    ],
)
def test_a_second_script_is_counted_and_not_joined(code):
    script = filled(behavior=fenced(BAD), code=code).script
    assert (script.source, script.left_out) == (BAD, 1)


def test_a_workaround_in_the_same_fence_is_cut_off():
    assert filled(code=f"{BAD}\nWorkaround:\nprint(tf.zeros(1))").script.source == BAD


def test_numbered_files_are_not_merged():
    assert filled(code=f"File 1:\nserver.start(1)\n\nFile 2:\n{BAD}").script.source == BAD


HELPER = f"{IMPORT}def make():\n    return tf.ones(-1)\n"
MAIN = "from shapes import make\nprint(make(), open('sizes.json').read())\n"


@pytest.mark.parametrize(
    "body",
    [
        f"**shapes.py**{fenced(HELPER)}Then run `main.py`:{fenced(MAIN)}",
        f"main.py{fenced(MAIN)}Save this as shapes.py{fenced(HELPER)}",
        fenced(f"# shapes.py\n{HELPER}\n# main.py\n{MAIN}"),
        fenced(f"%%writefile shapes.py\n{HELPER}") + fenced(MAIN),
    ],
)
def test_named_files_are_written_as_files(body):
    script = read(f"{body}and `sizes.json` is\n```\n[1, 2]\n```\nunused.txt:\n```\n3\n```").script
    files = dict(script.files)
    assert script.source.endswith(MAIN)
    assert files.keys() == {"shapes.py", "sizes.json"}
    assert HELPER in files["shapes.py"] and files["sizes.json"] == "[1, 2]\n"


@pytest.mark.parametrize(
    "name", ["../shapes.py", "/etc/shapes.py", "a/../../shapes.py", "tensorflow.py", "os.py"]
)
def test_no_file_leaves_the_folder_or_hides_a_library(name):
    main = f"{IMPORT}import os, shapes\nprint(tf.ones(1), {name!r})\n"
    assert read(f"In {name}:{fenced(HELPER)}It fails:{fenced(main)}").script.files == ()


@pytest.mark.parametrize(
    ("body", "printed"),
    [
        (f"{fenced(BAD)}Output:\n\n0\nsize = 1\n\nThanks", ["0", "size = 1"]),
        (f"{fenced(BAD)}```\ngpu: [1. 2.]\ncuda: 0.5\nNone\n```", ["gpu: [1. 2.]", "cuda: 0.5", "None"]),
        (
            f"{fenced(BAD)}TF: tf.Tensor(-inf, shape=(), dtype=float64)\n[[1 2]\n [3 4]]",
            ["[[1 2]", " [3 4]]"],
        ),
        (fenced(f"{BAD}[1, 2]\n{{'a': 1}}\n"), ["[1, 2]", "{'a': 1}"]),
        (fenced(">>> import tensorflow as tf\n>>> print(tf.ones(-1))\nsize(3)\n"), ["size(3)"]),
        (f"{fenced(BAD)}```\nKerasTensor(spec=Spec(1))\n```", ["KerasTensor(spec=Spec(1))"]),
        (
            f"### Code\n{fenced(BAD)}gives\n```\nTraceback (most recent call last):\n-> 8 f(x)\n   9 y = 1\n```",
            ["Traceback (most recent call last):", "-> 8 f(x)", "   9 y = 1"],
        ),
    ],
)
def test_output_is_log_and_never_script(body, printed):
    report = read(body)
    assert (report.script.source, report.log.splitlines()) == (BAD, printed)


def test_a_remark_beside_the_log_is_prose_and_comments_stay_in_the_script():
    code = f"{IMPORT}# expected: 1\nprint(tf.ones(1))  # prints 0\n"
    log = "### Relevant log output\n\n```\n0\n```\nExpected results would be:\n```\n1\n```"
    report = read(f"### Code\n{fenced('Run it:' + chr(10) + code)}\n{log}")
    assert (report.script.source, report.log) == (code, "0\n1")
    assert (report.lines[-2].part, report.lines[-2].heading) == ("prose", "Relevant log output")


def test_a_block_of_constants_is_joined_only_if_the_script_lacks_them():
    code = f"{IMPORT}print(tf.ones(SIZE))\n"
    script = read("With{}run{}which gives{}".format(*map(fenced, ["SIZE = -1\n", code, "loss = 3\n"]))).script
    assert statements(script) == ["SIZE = -1", *code.splitlines()]
