"""What a person can state of a report: when its fault is gone."""

import ast
import re
from dataclasses import dataclass
from typing import Literal, cast

from bot.errors import InputError
from bot.reports.script.syntax import parse

Form = Literal["runs", "raises", "prints", "assert", "no warning", "no leak"]

LONGEST_STATEMENT = 300  # characters after `/expect`
EXAMPLES = {
    "runs": "The script runs to its end",
    "raises ValueError": "It raises that, or a subclass",
    "prints 4.0": "It prints that value, anywhere in its output",
    "assert y.dtype == tf.int64": "That holds after the script, among its variables",
    "no warning": "It prints no warning",
    "no leak": "Its loop keeps the heap flat",
}
_FORM = re.compile(r"(runs?|raises?|prints?|assert|no +warnings?|no +leaks?)\b:?\s*(.*)", re.IGNORECASE)
_FORMS = {"run": "runs", "raise": "raises", "print": "prints"}
_TYPE = re.compile(r"(?:an? )?(?:\w+\.)*([A-Z]\w*)\.?", re.ASCII)


class UnreadableStatement(InputError):
    def __init__(self) -> None:
        rows = "".join(f"\n  {example:<28}{meaning}" for example, meaning in EXAMPLES.items())
        super().__init__(f"That statement cannot be read. These can, and say when the fault is gone:{rows}")


@dataclass(frozen=True)
class Statement:
    form: Form
    subject: str = ""  # a type's name, a value or a condition. It is untrusted text.

    def __str__(self) -> str:
        return f"{self.form} {self.subject}".strip()


def read_statement(text: str) -> Statement:
    """Raises `UnreadableStatement`. It may be written as inline code, and so may its subject."""
    found = _FORM.fullmatch(_unquoted(text.replace("\xa0", " ")))
    if not found or len(text) > LONGEST_STATEMENT or not found[0].isprintable():
        raise UnreadableStatement
    word, subject = " ".join(found[1].lower().removesuffix("s").split()), _unquoted(found[2])
    form = cast(Form, _FORMS.get(word, word))
    if form == "raises" and (named := _TYPE.fullmatch(subject)):
        return Statement(form, named[1])
    if form in {"runs", "no warning", "no leak"} and subject in {"", "."}:
        return Statement(form)
    tree = parse(f"assert {subject}") if form == "assert" else None
    if (form == "prints" and subject) or (tree and [type(one) for one in tree.body] == [ast.Assert]):
        return Statement(form, subject)
    raise UnreadableStatement


def _unquoted(text: str) -> str:
    return re.sub(r"^`+([^`]*)`+$", r"\1", text.strip()).strip()
