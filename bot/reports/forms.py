"""Issue forms' definitions, which say what a body's headings are."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from bot.config.yaml_text import load_yaml
from bot.errors import InputError

_WORD = re.compile(r"[^\W_]+")


@dataclass(frozen=True)
class Question:
    key: str
    type: str
    rendered: bool = False  # GitHub puts the answer in a fence
    prefilled: frozenset[str] = frozenset()  # lines that the form itself wrote into the answer


Form = dict[str, Question]  # by the slug of the label


def slug(label: str) -> str:
    return "_".join(_WORD.findall(label.lower())) or label.strip()


def parse_form(text: str, name: str) -> Form:
    data = load_yaml(text, name)
    elements = data.get("body") if isinstance(data, dict) else None
    if not isinstance(elements, list):
        raise InputError(f"{name} is not an issue form: it has no `body` list.")
    questions: Form = {}
    for position, element in enumerate(elements, 1):
        if not isinstance(element, dict) or not isinstance(element.get("type"), str):
            raise InputError(f"{name}: element {position} of `body` has no `type`.")
        if element["type"] == "markdown":
            continue
        attributes = element.get("attributes")
        if not isinstance(attributes, dict) or not isinstance(attributes.get("label"), str | int | float):
            raise InputError(f"{name}: element {position} of `body` has no `attributes.label`.")
        label, value = slug(str(attributes["label"])), attributes.get("value")
        prefilled = value.split("\n") if isinstance(value, str) and element["type"] == "textarea" else []
        questions[label] = Question(
            key=str(element["id"]) if isinstance(element.get("id"), str | int) else label,
            type=element["type"],
            rendered=bool(attributes.get("render")),
            prefilled=frozenset(line.strip() for line in prefilled if _is_instruction(line)),
        )
    return questions


def _is_instruction(line: str) -> bool:
    """A prefilled fence or import is part of the answer; a prefilled sentence is not."""
    return bool(line.strip()) and not line.lstrip().startswith(("```", "~~~", "import ", "from "))


def matching_form(texts: Iterable[str], headings: set[str]) -> Form | None:
    """The form that wrote a body with these headings. At least half of its questions must be among them."""
    best, best_score = None, (0, 0)
    for form in filter(None, map(_usable_form, texts)):
        found = len(headings & form.keys())
        score = (found, -len(form))
        if found and 2 * found >= len(form) and score > best_score:
            best, best_score = form, score
    return best


@lru_cache(maxsize=256)
def _usable_form(text: str) -> Form | None:
    try:
        return parse_form(text, "form")
    except InputError:
        return None  # GitHub does not offer a broken form either
