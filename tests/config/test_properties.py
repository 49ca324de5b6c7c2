"""Configs made of the real keys, with values of any shape."""

import re

import yaml
from hypothesis import given
from hypothesis import strategies as st

from bot.config.load import load_config
from bot.config.schema import Config
from bot.errors import InputError

INNER_KEYS = ["paths", "keywords", "patterns", "assignees", "owners", "labels", "symptoms", "timeout", "x"]
SCALARS = st.sampled_from([None, True, 0, -1, 1.5, 10**30, "", "ana", "@ana", "a/**", "(", "{x}", "segfault"])
VALUES = st.recursive(
    SCALARS,
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(INNER_KEYS), inner, max_size=3)
    ),
    max_leaves=6,
)
CONFIGS = st.dictionaries(st.sampled_from(sorted(Config.model_fields)), VALUES, min_size=1, max_size=2)


def outcome(text):
    try:
        return load_config(text, "f.yml")
    except InputError as error:
        return str(error)


@given(CONFIGS)
def test_a_config_loads_or_its_fault_has_a_place_however_it_was_saved(data):
    text = yaml.safe_dump(data)
    result = outcome(text)
    assert isinstance(result, Config) or re.match(r"f\.yml:\d+:\d+: \S", result)
    assert outcome("\ufeff" + text.replace("\n", "\r\n") + "\r\n") == result
