from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.config.yaml_text import load_yaml
from bot.errors import InputError

BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 45))
MERGE_BOMB = "a0: &a0 {x: 1}\n" + "".join(
    f"a{n}: &a{n} {{<<: [*a{n - 1}, *a{n - 1}]}}\n" for n in range(1, 20)
)
DEEP_BY_ALIAS = "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}]\n" for n in range(1, 99))


def test_it_reads_yaml_as_it_is_saved():
    text = "\ufeff---\r\nbase: &b {n: 1}\r\n\r\nmore: {<<: *b, ok: true}\r\n"
    assert load_yaml(text, "f") == {"base": {"n": 1}, "more": {"n": 1, "ok": True}}
    assert load_yaml("# nothing\n", "f") is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: 1\nb: 2\na: 3", "f.yml:3:1: the key 'a' is already on line 1"),
        ("a:\n\t- b", "f.yml:2:1: .*not tabs"),
        ("a:\n  - @bo", "f.yml:2:5: .*Put quotes"),
        ("a:\n  - **/x", "f.yml:2:.*Put quotes"),
        ("```yaml\na: 1\n```", "f.yml:1:1: .*Markdown fence"),
        ("a:\xa0b\nc: d", "f.yml:2:2: .*no-break space"),
        ("a: [b\nc: d", "f.yml:2:2: .*line 1"),
        ("a: b\nc: \x00", "f.yml:2:4: "),
        ("a: \ud800", "f.yml:1:"),
        ("a: 2027-13-45", "f.yml:1:4: '2027-13-45' is not a valid timestamp"),
        ("a: !!python/object/apply:os.getcwd []", "f.yml:1:4: could not determine a constructor"),
        ("a: 1\n---\nb: 2", "f.yml:2:1: "),
        ("? [a]\n: b", "f.yml:1:3: a key must be plain text"),
        ("a: &a [*a]", "f.yml:1:8: .*no finished anchor"),
        pytest.param(BOMB, "f.yml:.*too large", id="aliases"),
        pytest.param(MERGE_BOMB, "f.yml:.*too large", id="merges"),
        pytest.param(DEEP_BY_ALIAS, "f.yml:.*nested more than 50", id="deep by alias"),
        pytest.param("[" * 500_000, r"f.yml:1:\d+: .*nest", id="deep"),
        pytest.param("#" * 1_000_001, "f.yml: is longer than", id="long"),
    ],
)
def test_a_fault_is_named_with_its_place(text, message):
    with pytest.raises(InputError, match=f"^{message}"):
        load_yaml(text, "f.yml")


PIECES = [
    *"[]{}:,-?&*!|>'\"#=~\n \t",
    "a",
    "1",
    "<<",
    ": ",
    "&a ",
    "*a",
    "0x",
    "1:2",
    "!!int ",
    "!!set ",
    "!!bool ",
]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_no_text_raises_anything_else(text):
    with suppress(InputError):
        assert load_yaml(text, "f") == load_yaml("\ufeff" + text, "f")
