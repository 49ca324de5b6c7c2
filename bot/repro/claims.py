"""What a report says goes wrong. A hang, a lack of memory or an exception is a failure only if it is claimed."""

import re
from dataclasses import dataclass
from typing import Self

from bot.config.running import Running
from bot.reports.model import Report
from bot.trials.trial import Raised

_CRASH = re.compile(
    r"seg(mentation)?[ -]?fault|sig(segv|abrt|fpe|bus|ill)\b|\babort(s|ed|ing)?\b|core[ -]?dump|dump\w* core"
    r"|check[ -]fail|floating[ -]point exception|access violation|double free|(heap|buffer)[ -]overflow",
    re.IGNORECASE,
)
_HANG = re.compile(
    r"\bhang(s|ing|ed)?\b|\bhung\b|dead-?lock|\bstuck\b|\bstall(s|ed)?\b"
    r"|\b(freez\w+|frozen)\b(?![^.\n]{0,20}(weight|layer|graph|model|variable))"
    r"|never (return|finish|complete|terminate|exit)"
    r"|(not|n't) (return|finish|terminate|exit|respond)\w*( at all)?\s*([.,]|$)|unresponsive|\btimes? out\b",
    re.IGNORECASE | re.MULTILINE,
)
# Beside a leak these describe the growth or the script's own loop, and beside a crash "killed" is the crash.
_ENDLESS = re.compile(
    r"\bfor ?ever\b|indefinitely|(infinite|endless)[ -]loop|never (end|stop)", re.IGNORECASE
)
_KILLED = re.compile(r"\bkill(s|ed)\b", re.IGNORECASE)
_MEMORY = r"\b(memory|ram|rss|heap)\b"
_GROWS = (
    r"\b(grow|grew|increas|ris(e|ing)|climb|accumulat|creep|balloon|go(es|ing) up"
    r"|(never|not|n't) (\w+ )?(free|release))"
)
_LEAK = re.compile(rf"\bleak|{_MEMORY}[^.\n]{{0,60}}{_GROWS}|{_GROWS}[^.\n]{{0,30}}{_MEMORY}", re.IGNORECASE)
_GROWTH_SETTING = re.compile(r"(allow|enabl|disabl|set)\w* (\w+ )?memory growth", re.IGNORECASE)
_OUT_OF_MEMORY = re.compile(
    rf"\boom\b|out[ -]of[ -]memory|MemoryError|bad_alloc|ResourceExhausted"
    rf"|\b(exhaust|consum|eat|us(es?|ing) (up|all)|huge|excessive|too much)[^.\n]{{0,40}}{_MEMORY}"
    rf"|{_MEMORY} (exhaustion|explo|blow)",
    re.IGNORECASE,
)
_ERROR_LINE = re.compile(r"\b([A-Z]\w{0,60}(?:Error|Exception))\b(?:: *([^\n]*))?")
_WISH = re.compile(r"\b(should|expect\w*|instead of|rather than|ought)\b[^.\n]*", re.IGNORECASE)
_WORD = re.compile(r"[a-z]{3,}")

_GPU = r"(?<![\w-])(gpus?|cuda|cudnn)(?![\w-])|\bgpu-only\b"
_NOT_ABOUT_THE_GPU = re.compile(
    r"\b(no|without( a| the| any)?|not (on|with|using|use|have)( a| the)?|disabl\w+( the)?) (gpu|cuda)"
    r"|\b(cpus? ?(and|or|/|&|as well as)( on)?( the| a)? ?gpu|gpus? ?(and|or|/|&)( on)?( the| a)? ?cpu)(?!.*\bdiffer)"
    r"|\b(gpu|cuda)\b[^,;]{0,30}\b(works|is fine|is ok|no difference|irrelevant|unaffected"
    r"|(not|n't) (crash|matter|used))"
    r"|\b(works|fine|ok)\b( \w+)? (on|with)( a| the)? gpu",
    re.IGNORECASE,
)


def _names_the_gpu(words: str) -> bool:
    sentences = re.split(r"(?<=[.!?])\s+|\n", words)
    return any(re.search(_GPU, _NOT_ABOUT_THE_GPU.sub("", text[:1000]), re.IGNORECASE) for text in sentences)


@dataclass(frozen=True)
class Claims:
    title: str = ""
    crash: bool = False
    hang: bool = False
    leak: bool = False
    out_of_memory: bool = False
    gpu: bool = False
    errors: tuple[tuple[str, str], ...] = ()  # the types and messages of reported exceptions
    quoted: str = ""  # where a message may be quoted without its type

    @classmethod
    def of(cls, report: Report, running: Running) -> Self:
        source = report.script.source if report.script else ""
        # A bare script's title is its file's name, which claims nothing.
        bare = all(line.part in {"title", "script"} for line in report.lines) and not report.fields
        words = "" if bare and " " not in report.title else f"{report.title}\n{report.prose}"
        seen = f"{_WISH.sub('', words)}\n{report.log}"
        crash = bool(_CRASH.search(f"{words}\n{report.log}"))
        leak = bool(_LEAK.search(_GROWTH_SETTING.sub("", words)))
        evidence = [line[:1000] for line in f"{source}\n{report.log}".splitlines()]
        return cls(
            title=report.title,
            crash=crash,
            hang=bool(_HANG.search(words) or (not leak and _ENDLESS.search(words))),
            leak=leak,
            out_of_memory=bool(_OUT_OF_MEMORY.search(seen) or (not crash and _KILLED.search(seen))),
            gpu=_names_the_gpu(words)
            or any(pattern.search(line) for pattern in running.gpu_evidence for line in evidence),
            # Beside a crash, an exception is what the reporter hoped for, or saw on another path.
            errors=() if crash else tuple(_ERROR_LINE.findall(seen)[-50:]),
            quoted="" if crash else " ".join(seen.split()),
        )

    def describes(self, raised: Raised) -> bool:
        """The type must agree, and so must most of the message, if the report gives one."""
        ours = set(_WORD.findall(raised.message.lower()))
        messages = [message for kind, message in self.errors if kind == raised.type]
        worded = [words for message in messages if (words := set(_WORD.findall(message.lower())))]
        if worded:
            return any(len(ours & theirs) >= 0.6 * min(len(ours), len(theirs)) > 0 for theirs in worded)
        gist = " ".join(raised.message.split())[:80]
        return bool(messages) or (len(gist) >= 25 and gist in self.quoted)


def variables_set_by(report: Report, pinned: dict[str, str]) -> dict[str, str]:
    """Only a command or the script sets one. A log's advice, or "it works with X=0", does not."""
    found = {}
    for name in pinned:
        value = r"""["']?(\w{1,20})["']?"""
        pattern = (
            rf"""(?m)^[ \t]*(?:os\.)?environ(?:\[["']{name}["']\] *=|\.setdefault\(["']{name}["'],) *{value}"""
            rf"|^[ \t$!>]*(?:export|%env|set) +{name}={value}[ \t\r]*$|^[ \t$!>]*{name}={value} +python"
        )
        source = report.script.source if report.script else ""
        values = {
            "".join(groups) for groups in re.findall(pattern, source) or re.findall(pattern, report.body)
        }
        if len(values) == 1:
            found[name] = values.pop()
    return found
