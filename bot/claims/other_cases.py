"""Finds a case that only a sentence gives, as in "The same happens with `f(2)`". No run covers it."""

import ast
import re

from bot.claims.script import Script
from bot.reports.layout import Row
from bot.reports.outcomes import says_it_fails, says_it_works, sentences
from bot.reports.script.inline import OUTCOME, calls_in_sentences
from bot.reports.script.syntax import parse

_LONGEST_SENTENCE = 1000
_SPAN = re.compile(r"`([^`]+)`")
_LIKEWISE = re.compile(
    r"(?i)\b(?:same|similar) (?:\w+ )?(?:problem|issue|bug|error|crash|fault|thing|story|happens|occurs|applies|goes)"
    r"|^\W*(?:the |it's the )?(?:same|ditto|likewise) (?:with|for|if|when|in)\b|\baffect(?:s|ed)\b"
    r"|\b(?:does|do|did) (?:the same|it too)|\balso (?:happens|occurs|applies|does)|\bhappens\b.*\b(?:too|as well)\b"
)
_TOO = re.compile(r"(?i)\b(?:also|as well|likewise|similarly|same way)\b|\btoo\b(?! \w)")
_DENIED = re.compile(r"(?i)(?:\bnot|n't|\bno) (?:\w+ ){0,3}(?:affect|happen|occur|same)")
_NEXT_WORDS = re.compile(r"^(?: (?!but )[\w']+){0,4}")
_NO_CODE = re.compile(r"main|master|nightly|v?[\d.]+|\w+(?:Error|Warning)|\w+(?:-\w+)+(?:==.*)?|\w+==[\d.]+")


def has_untried_case(prose: str, script: Script) -> bool:
    """Whether a sentence tells of a fault in code that the script lacks."""
    code = _squeezed(script.code)
    for sentence in sentences(prose):
        sentence = sentence[:_LONGEST_SENTENCE]
        words = _SPAN.sub("X", sentence)
        if says_it_works(words) or _DENIED.search(words):
            continue
        if _LIKEWISE.search(words) or (_TOO.search(words) and says_it_fails(words)):
            cases = list(filter(_is_code, _SPAN.findall(sentence)))
        else:
            told = (row.text for row in calls_in_sentences([Row(0, sentence)]))
            cases = [call for call in told if script.would_do_work(call) and _is_subject(call, sentence)]
        if any(_squeezed(_own_part(case)) not in code for case in cases):
            return True
    return False


def _is_subject(call: str, sentence: str) -> bool:
    """In "`f(1)` gives `Sum(2)`", the second is a result."""
    return bool(OUTCOME.search(_NEXT_WORDS.findall(sentence.partition(f"`{call}`")[2])[0]))


def _is_code(span: str) -> bool:
    """A branch, a version, a package such as `tf-nightly`, and the name of an error are none."""
    tree = None if _NO_CODE.fullmatch(span) else parse(span)
    return bool(tree and tree.body and not isinstance(tree.body[0], ast.AnnAssign))


def _own_part(span: str) -> str:
    """A bare name may be given with its module or class, which the script spells otherwise."""
    name = span.removesuffix("()")
    return name.rpartition(".")[2] if name.replace(".", "").isidentifier() else span


def _squeezed(code: str) -> str:
    return "".join(code.split()).replace('"', "'")
