"""A made-up tracker with labels of its own, and habits that can be learned."""

import json
import random

from bot.config.load import load_config
from bot.config.profile import load_profile
from bot.triage.facts import Issue, Repository
from bot.triage.history import PastIssue, learn

WORDS = {
    "module: inductor": "triton codegen fusion scheduler autotune lowering",
    "module: loader": "worker batch shuffle prefetch sampler collate",
    "module: export": "serialize archive schema opset artifact manifest",
    "00 - Bug": "broken regressed mismatch garbled faulty",
    "01 - Wish": "proposal support option please idea",
}
OWNERS = {"module: inductor": "kim", "module: loader": "lee", "module: export": "ana"}
LABELS = [*WORDS, "module: tracing", "priority: high", "triaged", "linux"]
FILLER = "model tensor value shape layer result input output today again version step small large case"
KINDS = ("00 - Bug", "01 - Wish")


def report(chance, *topics, more=""):
    """A title and a body. A topic is a label, or words of its own."""
    telling = [word for topic in topics for word in chance.sample(WORDS.get(topic, topic).split(), 3)]
    body = chance.sample(telling + chance.sample(FILLER.split(), 8), len(telling) + 8)
    return " ".join(
        telling[::2] + chance.sample(FILLER.split(), 2)
    ), f"{' '.join(body)}.\n\nOS: Ubuntu 22.04\n{more}"


def about(*topics, more=""):
    return dict(zip(("title", "body"), report(random.Random(1), *topics, more=more), strict=True))


def issues(count=90):
    """Each has a module, a kind and the module's owner. People never add the label `linux`."""
    chance = random.Random(0)
    for number in range(1, count + 1):
        module, kind = list(OWNERS)[number % 3], KINDS[number % 2]
        labels = (module, kind, "triaged", *(["priority: high"] if module == "module: loader" else []))
        yield Issue(*report(chance, module, kind), number, labels=labels, assignees=(OWNERS[module],))


def learned(past, config=""):
    past = [one if isinstance(one, PastIssue) else PastIssue(one) for one in past]
    return learn(past, Repository(), load_config(config, "config"), load_profile("tensorflow"))


def write_export(path, past):
    rows = (
        {"number": one.number, "title": one.title, "body": one.body, "labels": one.labels}
        | {"assignees": [{"login": login} for login in one.assignees]}
        for one in past
    )
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path
