"""What an operator or a maintainer can set: settings, a repository's config, and a runtime's profile."""

import sys
from typing import Any

from bot.cli import build_app
from bot.config.load import load_config
from bot.config.profile import Profile, load_profile, profile_paths
from bot.config.schema import CONFIG_PATH, Config
from bot.settings import SettingsGroup
from docgen.keys import HEADS, flat_rows, nested_tables
from docgen.markdown import Blocks, listed, table

_NOTATION = "`NAME` is a name of your choice, and `[]` stands for each item of a list."


def settings() -> Blocks:
    build_app()  # which imports every group
    prefix = SettingsGroup.model_config["env_prefix"]
    groups = (group for group in SettingsGroup.__subclasses__() if group.__module__.startswith("bot."))
    rows = (
        [f"`{prefix}{name.strip('`').upper()}`", *rest]
        for group in groups
        for name, *rest in flat_rows(group.model_json_schema(), sys.modules[group.__module__])
    )
    yield "[Operating](../operating.md#settings) says where they are read from."
    yield table(["Setting", *HEADS[1:]], sorted(rows, key=lambda row: row[0].strip("`")))


def config() -> Blocks:
    yield f"These are the keys of `{CONFIG_PATH}`. [Triage](../triage.md#the-config) says how it is read."
    yield f"{_NOTATION} A list of one item may be written as that item."
    yield 'Defaults are those of the default runtime; "built in" ones are in `config/defaults.yml` and its profile.'
    defaults = load_config(None, "defaults").model_dump(mode="json")
    yield from nested_tables(Config.model_json_schema(), defaults)


def profile() -> Blocks:
    yield "[Runtimes](../runtimes.md#writing-a-profile) says how to write one."
    yield f"{_NOTATION} `reading` has the same keys as [in the config](config.md#reading)."
    yield from nested_tables(Profile.model_json_schema(), {}, skip="reading")
    for name in profile_paths():
        yield from _built_in(load_profile(name))


def _built_in(profile: Profile) -> Blocks:
    packages, suite = profile.running.packages, profile.suite
    names = {
        "Distributions": packages.distributions,
        "Indexes": packages.indexes,
        "Switches, in order": profile.judging.switches,
        "Known problems": dict.fromkeys(problem.id for problem in profile.reading.problems),
        "Areas of the suite": suite.areas,
    }
    yield f"## The profile `{profile.name}`"
    yield table(["What", "Names"], ([what, listed(some)] for what, some in names.items() if some))
    yield table(
        ["Test with a known bug", "Bug"], ([f"`{id}`", bug.what] for id, bug in suite.known_bugs.items())
    )


def json_schema() -> dict[str, Any]:
    schema = Config.model_json_schema()
    del schema["required"]  # the defaults supply `runtime`
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **_as_typed(schema),
        "title": CONFIG_PATH,
    }


def _as_typed(schema: Any) -> Any:
    """What an editor should accept: one item for a list, and a bare login for an absence."""
    if not isinstance(schema, dict):
        return schema
    # The model's defaults are not the whole truth, since config/defaults.yml lies over them.
    kept = {key: _as_typed(value) for key, value in schema.items() if key not in {"default", "title"}}
    if kept.get("type") == "array":
        return kept | {"type": ["array", "string"]}
    if kept.get("required") == ["login"]:
        return kept | {"type": ["object", "string"]}
    return kept
