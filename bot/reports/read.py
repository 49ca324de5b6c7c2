"""Issue text to Report."""

import re
from collections.abc import Sequence

from bot.config.profile import Profile
from bot.reports import shapes
from bot.reports.answers import form_fields, inline_answers, stated
from bot.reports.environment import read_environment
from bot.reports.kinds import read_kind
from bot.reports.labels import Labels
from bot.reports.layout import LONG_ANSWERS, Row, split_lines, split_sections, with_overflow
from bot.reports.lines import classify, remove_boilerplate
from bot.reports.model import MAX_BODY_CHARACTERS, Line, Report, Script
from bot.reports.passages import Passage
from bot.reports.paths import source_paths
from bot.reports.script.find import Finder

_LINK = re.compile(r"https?://[^\s<>()\[\]\"'`]{1,500}+")
_SCRIPT_LINK = re.compile(
    r"https?://(?:colab\.[\w.]{1,30}google\.com/|gist\.github|(?:www\.)?kaggle\.com/code/|pastebin\.com/)|\.ipynb\b"
)
_MOST_LINKS = 10
_NATIVE_SUFFIXES = (".cc", ".cpp", ".cxx")


def read_report(title: str, body: str, profile: Profile, forms: Sequence[str] = ()) -> Report:
    """`forms` are the YAML texts of the repository's issue forms. No text makes this raise."""
    labels = Labels(profile)
    sections = split_sections(body[:MAX_BODY_CHARACTERS], labels, forms)
    fields = form_fields(sections)
    sections = with_overflow(sections)
    remove_boilerplate(sections, profile)
    told = [section for section in sections if section.role is None or section.role in LONG_ANSWERS]
    found = Finder(profile).in_blocks([block for section in told for block in section.blocks])

    rows = [row for section in told for block in section.blocks for row in block.rows]
    inline = list(inline_answers([row for row in rows if row.number not in found.code_lines], labels))
    short = {
        number: answer
        for answer in inline
        if answer.role not in LONG_ANSWERS or not answer.text
        for number in answer.rows
    }
    for answer in short.values():
        fields.setdefault(answer.key, answer.text)
    answers = stated(sections, inline)

    story = [line for section in told for line in classify(section, found) if line.number not in short]
    asides = [
        *(Line(answer.rows[-1], answer.text, "prose") for answer in short.values() if answer.role != "other"),
        *(
            line
            for section in sections
            if section.role not in {None, "type", "other", *LONG_ANSWERS}
            for line in classify(section, found)
        ),
    ]
    lines = sorted(
        {*story, *(line for line in asides if line.text)}, key=lambda line: (line.number, line.text)
    )
    log = [line.text for line in story if line.part == "log"]
    prose = [line.text for line in story if line.part == "prose"]
    log_text, prose_text = "\n".join(log), "\n".join(prose)
    links = _LINK.findall(prose_text)
    headings = [section.label for section in sections]
    choice = next(iter(answers.get("type", [])), "")
    return Report(
        title=title,
        body=body,
        fields=fields,
        environment=read_environment(answers, log_text, f"{title}\n{prose_text}", profile),
        kind=read_kind(title, choice, headings, Passage(prose), Passage(log), profile),
        script=found.script,
        script_links=_script_links(links),
        lines=(Line(0, title, "title"), *lines),
        log=log_text,
        prose=prose_text,
        source_paths=source_paths(log, profile),
        has_other_evidence=bool(links or found.code_lines or any(map(shapes.is_shell, prose))),
    )


def report_from_script(source: str, profile: Profile, name: str) -> Report:
    rows = [Row(number, text) for number, text in enumerate(split_lines(source.rstrip()), 1)]
    if name.lower().endswith((".c", *_NATIVE_SUFFIXES)):
        script = Script(source, "c" if name.lower().endswith(".c") else "c++")
    else:
        script = Finder(profile).in_file(rows)
    lines = (Line(row.number, row.text, "script") for row in rows if row.text.strip())
    return Report(name, source, kind="bug", script=script, lines=(Line(0, name, "title"), *lines))


def _script_links(links: list[str]) -> tuple[str, ...]:
    notebooks = (link.rstrip(".,;:") for link in links if _SCRIPT_LINK.search(link))
    return tuple(dict.fromkeys(notebooks))[:_MOST_LINKS]
