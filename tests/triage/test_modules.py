"""The label and the owners that a report's modules point to, with no config."""

import pytest

from bot.config.load import load_config
from bot.config.profile import Profile
from bot.triage.decide import triage
from bot.triage.facts import Facts, Issue, Repository

LABELS = ("module:linear_model", "module:datasets", "module:utils", "io", "io.fits", "topic: units")
OWNERS = (
    "* @all\n/src/ @builders\n/src/learn/linear_model/ @lin\nlib/learn/units.py @uma\n/learn/datasets/ @dan"
)
FIT = "from learn import datasets\nfrom learn.linear_model import Ridge\nRidge().fit(datasets.load())"
TRACEBACK = """Traceback (most recent call last):
  File "/env/site-packages/learn/linear_model/_base.py", line 3, in fit
  File "/env/site-packages/learn/utils/checks.py", line 9, in check
ValueError: no"""


def plan_of(code, title="It fails", log="", components=False, **issue):
    profile = Profile.model_validate(
        {"name": "learn", "title": "learn", "module": "learn", "running": {"packages": {"cpu": ["learn"]}}}
    )
    config = load_config("assignees: [pool]", "bot_config.yml")
    config = config if components else config.model_copy(update={"components": {}})
    body = f"```python\n{code}\n```\n```\n{log}\n```"
    facts = Facts(
        Issue(number=1, title=title, body=body, **issue), Repository(labels=LABELS, codeowners=OWNERS)
    )
    return triage(facts, config, profile)


@pytest.mark.parametrize(
    ("report", "label", "owner"),
    [
        ({"code": FIT, "title": "Ridge fails"}, "module:linear_model", "lin"),
        ({"code": FIT, "log": TRACEBACK}, "module:linear_model", "lin"),
        ({"code": "import learn.units as u\nu.convert(1)"}, "topic: units", "uma"),
        ({"code": "import learn\nlearn.io.fits.open('a')"}, "io.fits", "pool"),
    ],
)
def test_one_module_gives_the_label_and_the_owner(report, label, owner):
    plan = plan_of(**report)
    assert ([one for one in plan.labels if one in LABELS], plan.assignees) == ([label], (owner,))


def test_several_modules_are_only_suggested():
    plan = plan_of(FIT)
    assert (set(plan.labels) & set(LABELS), plan.assignees) == (set(), ("pool",))
    assert {one.label for one in plan.suggested_labels} == {"module:linear_model", "module:datasets"}
    assert {one.login for one in plan.suggested_owners} == {"lin", "dan"}


def test_a_person_and_the_config_come_first():
    assert "module:linear_model" not in plan_of(FIT, "Ridge fails", labels=("module:utils",)).labels
    assert "module:linear_model" not in plan_of(FIT, "Ridge fails", components=True).labels
