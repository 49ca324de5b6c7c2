"""Shrinking, against the tiny runtime and against plain predicates."""

import ast

from hypothesis import given
from hypothesis import strategies as st

from bot.repro.minimize.shrinker import Shrinker, readable

LONG = """
import math, sys
import toy
def unused(): return 1
sizes = {"good": 4, "bad": -1}
options = {}
options["x"] = sizes["bad"]
print("starting", math.pi)
for attempt in range(3):
    try:
        result = toy.reshape(**options)
    except ValueError:
        print("refused")
print("done")
"""


def test_a_script_shrinks_to_its_call(judge):
    assert judge(LONG, minimize=True).minimized == "import toy\n\ntoy.reshape(x=-1)\n"


def test_a_script_with_nothing_to_drop_is_not_run_again_in_another_layout():
    tried = []
    shrinker = Shrinker(
        "import toy\n\n# it leaks\nwhile True:\n  toy.leak( 9 )\n", tried.append, lambda: True
    )
    shrinker.keep_what_leads_to([5])
    assert tried == []


def test_helpers_and_tables_give_way_to_the_call(judge):
    source = "sizes = {1: -1, 2: 4}\ndef main(rank):\n    return toy.reshape(sizes[rank])\nprint(main(0 + 1))"
    assert judge(source, minimize=True).minimized == "import toy\n\ntoy.reshape(-1)\n"


def test_a_step_that_crashes_elsewhere_is_not_taken(judge):
    source = "import os, toy\nready = toy.add(1, 1)\nif not ready:\n    os.abort()\ntoy.always(1, 2, axis=3)"
    assert judge(source, minimize=True).minimized == "import toy\n\ntoy.always(1)\n"


def test_a_statement_that_looks_harmless_stays_if_the_crash_needs_it(judge):
    source = "import os, toy\nos.mkdir('x')\nprint(1)\ntoy.reshape(-len(os.listdir()) + 1)"
    assert "os.mkdir('x')" in judge(source, minimize=True).minimized


@given(st.sets(st.integers(0, 14), min_size=1))
def test_exactly_the_needed_statements_remain(needed):
    calls = [f"step_{number}_()" for number in range(15)]
    wanted = [calls[number] for number in sorted(needed)]
    shrinker = Shrinker(
        "\n".join(calls) + "\n", lambda source: all(c in source for c in wanted), lambda: True
    )
    shrinker.shrink()
    assert shrinker.steps[-1].split() == wanted


@given(st.lists(st.text("a, ()'", max_size=30), max_size=12))
def test_wrapping_keeps_the_meaning(texts):
    source = f"import a\nx = a.call({', '.join(f'key{at}={text!r}' for at, text in enumerate(texts))})\n"
    assert ast.dump(ast.parse(readable(source))) == ast.dump(ast.parse(source))
    assert max(map(len, readable(source).splitlines())) <= 101
