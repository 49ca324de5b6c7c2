import pytest

from tests.triage.thread import SCRIPT, Thread


def symptoms(text, config=""):
    return set(
        Thread(
            config, title="A bug in tile", body=f"### Issue type\n\nBug\n\n### Current behavior?\n\n{text}"
        )
        .plan()
        .symptoms
    )


@pytest.mark.parametrize(
    "text",
    [
        "Segmentation fault (core dumped)",
        "it seg-faults at once",
        "Process finished with exit code 139",
        "Aborted",
        "Fatal Python error: Aborted",
        "F tensorflow/core/framework/tensor.cc:733] Check failed: 1 == NumElements()",
        "A `CHECK` failure in Tile",
        "Floating point exception",
        "free(): invalid pointer",
        "Windows fatal exception: access violation",
        "terminate called after throwing an instance of 'std::length_error'",
        "It should not segfault.",
        "I expected an error, not a segfault",
        "It should raise instead of segfaulting",
        "No segfault on the CPU, but a segfault on the GPU",
        "I do not know why it segfaults",
        "There is no error message, just a segfault",
        "It fails without a message. Segmentation fault",
        "```python\nimport tensorflow as tf\ntf.tile([1], [-1])  # segfault here\n```",
    ],
)
def test_ways_to_describe_a_native_crash(text):
    assert "segfault" in symptoms(text)


@pytest.mark.parametrize(
    ("text", "symptom"),
    [
        ("There is a memory leak", "memory-leak"),
        ("predict leaks about 2 MB of GPU memory", "memory-leak"),
        ("RAM usage keeps growing", "memory-leak"),
        ("Memory increases with each epoch", "memory-leak"),
        ("The memory is never released", "memory-leak"),
        ("Calling it in a loop leaks", "memory-leak"),
        ("The second call hangs", "hang"),
        ("It never returns", "hang"),
        ("ResourceExhaustedError: OOM when allocating tensor", "out-of-memory"),
        ("The notebook's kernel died", "crash"),
    ],
)
def test_other_symptoms(text, symptom):
    assert symptoms(text) == {symptom}


@pytest.mark.parametrize(
    "text",
    [
        "No segfault, only a wrong value",
        "There is **no** segfault",
        "It doesn't crash",
        "It does not cause a segmentation fault",
        "It runs without any crash or segfault",
        "This is not a memory leak",
        "I don\u2019t think it is a memory leak",
        "Segfault: no",
        "- [ ] It segfaults",
        "<!-- Say whether there is a segfault or a memory leak -->",
        "LeakyReLU is wrong, and so the build aborted",
        "The CI check failed",
        "Use set_memory_growth, which enables memory growth",
        "```python\nimport tensorflow as tf\nsegfault = tf.constant('memory leak')\n```",
        "```\n2023-08-12 23:05:57.5: I tensorflow/cuda_driver.cc:735] failed to allocate: out of memory\n```",
        "```\nTraceback (most recent call last):\nImportError: built for NumPy 1.x, as it may crash.\n```",
    ],
)
def test_denials_boilerplate_and_lookalikes_match_nothing(text):
    assert symptoms(text) == set()


def test_a_hit_names_its_item_and_line():
    plan = Thread(
        title="Tile is broken", body="Hello.\r\n\r\nNo segfault at first.\r\nThen a segfault."
    ).plan()
    assert [(hit.checklist, hit.item, hit.line, hit.text) for hit in plan.checklist] == [
        ("segfault", "segmentation fault", 4, "Then a segfault.")
    ]


def test_a_repository_adds_and_turns_off_items():
    config = """
    checklists:
      nan: {keywords: [not-a-number, C++ NaN], run: false}
      segfault: {patterns: {core dump: ""}}
    """
    assert symptoms("gives c++  NaN", config) == {"nan"}
    assert symptoms("core dumped", config) == set()
    assert symptoms("segfault", config) == {"segfault"}
    assert Thread(config, title="Tile gives not-a-number", body=SCRIPT).plan().runs == ()


def test_a_feature_request_that_imagines_a_crash_is_no_crash_report():
    body = (
        f"### Issue type\n\nFeature Request\n\n### Current behavior?\n\nThis would spare an OOM.\n\n{SCRIPT}"
    )
    plan = Thread(title="Add a lazy tile", body=body.replace("print(", "# crashes today\nprint(")).plan()
    assert (plan.kind, plan.symptoms, plan.comment) == ("feature", (), None)


def test_a_pattern_that_would_backtrack_for_ever_is_answered():
    assert symptoms("a" * 50_000 + "!", "checklists: {slow: {patterns: {slow: '^(a+)+$'}}}") == set()
