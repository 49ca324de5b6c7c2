"""Turns an issue's text, its author's replies and the files that they link to into a Report."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from bot.config.profile import Profile
from bot.config.reading import Kind, Role
from bot.reports import links, listed, shapes
from bot.reports.answers import form_fields, inline_answers, stated
from bot.reports.environment import read_environment
from bot.reports.kinds import read_kind
from bot.reports.labels import Labels
from bot.reports.layout import LONG_ANSWERS, Row, plain_spaces, split_lines, split_sections, with_overflow
from bot.reports.lines import classify, remove_boilerplate
from bot.reports.model import MAX_BODY_CHARACTERS, Environment, Line, Linked, Report, Script
from bot.reports.notebooks import code_and_output
from bot.reports.passages import Passage
from bot.reports.paths import source_paths
from bot.reports.replies import own_words
from bot.reports.script.find import Finder
from bot.reports.versions import is_the_runtime

_NATIVE_SUFFIXES = (".cc", ".cpp", ".cxx")


@dataclass(frozen=True)
class _Text:
    """The body, or one reply."""

    fields: dict[str, str]
    answers: dict[Role, list[str]]
    headings: list[str]
    story: list[Line]  # all but the short answers
    lines: list[Line]
    set_up: str  # the words under a heading such as "Versions"
    links: list[str]  # to scripts
    listed: dict[str, str]  # versions by package, from dumps and lists

    def part(self, part: str) -> list[str]:
        return [line.text for line in self.story if line.part == part]


def read_report(
    title: str,
    body: str,
    profile: Profile,
    forms: Sequence[str] = (),
    replies: Sequence[str] = (),
    linked: Sequence[Linked] = (),
) -> Report:
    """`forms` are the YAML texts of the repository's issue forms, and `replies` the reporter's comments,
    oldest first. `linked` is what was fetched from `links_to_fetch`. No text makes this raise."""
    title = plain_spaces(title)
    finder, next_line = Finder(profile, title), 1
    texts: list[_Text] = []
    for text in [body[:MAX_BODY_CHARACTERS], *own_words(replies)]:
        texts.append(_read_text(text, next_line, finder, profile, () if texts else forms))
        next_line += len(split_lines(text))
    script, is_whole = finder.choose()
    script_links = tuple(dict.fromkeys(link for text in texts for link in text.links))[: links.MAX_LINKS]
    to_fetch = () if is_whole else tuple(filter(links.locate, script_links))[: links.MAX_FETCHED]
    fetched: list[Line] = []
    if wanted := [link for link in linked if link.url in to_fetch]:
        script, fetched = _with_linked(wanted, next_line, finder)

    story = [*(line for text in texts for line in text.story), *fetched]
    log = [line.text for line in story if line.part == "log"]
    prose = [line.text for line in story if line.part == "prose"]
    prose_text = "\n".join(prose)
    words = "\n".join([title, *(line.text for line in texts[0].lines if line.part == "prose")])
    return Report(
        title=title,
        body=body,
        fields=texts[0].fields,
        environment=_environment(title, texts, profile),
        kind=_kind(title, texts, script, profile),
        script=script,
        script_links=script_links,
        links_to_fetch=to_fetch,
        link_fault=links.fault_of(to_fetch, wanted) if script_links and not script else None,
        lines=(Line(0, title, "title"), *(line for text in texts for line in text.lines), *fetched),
        log="\n".join(log),
        prose=prose_text,
        source_paths=source_paths(log, profile),
        listed_versions=listed.of_others([*(text.listed for text in texts), listed.in_prose(words)], profile),
        has_other_evidence=bool(
            links.LINK.search(prose_text) or finder.found.code_lines or any(map(shapes.is_shell, prose))
        ),
    )


def _read_text(text: str, first_line: int, finder: Finder, profile: Profile, forms: Sequence[str]) -> _Text:
    labels = Labels(profile)
    sections = split_sections(text, labels, forms, first_line)
    fields = form_fields(sections)
    sections = with_overflow(sections)
    remove_boilerplate(sections, profile)
    told = [section for section in sections if section.role is None or section.role in LONG_ANSWERS]
    blocks = [block for section in told for block in section.blocks]
    finder.read(blocks)
    found = finder.found

    dumps_first = sorted(blocks, key=lambda block: block.role != "environment")
    inline = [answer for block in dumps_first for answer in inline_answers(block, found.code_lines, labels)]
    short = {number: answer for answer in inline for number in answer.rows}
    for answer in short.values():
        fields.setdefault(answer.key, answer.text)

    story: list[Line] = []
    script_links: list[str] = []
    for section in told:
        said = [line for line in classify(section, found) if line.number not in short]
        story += said
        script_links += links.script_links(said, section.role == "script", profile)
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
    set_up = (row for block in blocks if block.role == "environment" for row in block.rows)
    return _Text(
        fields=fields,
        answers=stated(sections, inline),
        headings=[section.label for section in sections],
        story=story,
        lines=lines,
        set_up="\n".join(row.text for row in set_up if row.number not in short),
        links=script_links,
        listed=listed.in_lists(sections),
    )


def _with_linked(linked: list[Linked], first_line: int, finder: Finder) -> tuple[Script | None, list[Line]]:
    """The script, and the code and saved output of the link that it came from, if it came from one."""
    lines: dict[str | None, list[Line]] = {}
    for link in linked:
        files, own = [], lines.setdefault(link.url, [])
        for name, text in link.files:
            code, output = code_and_output(name, text)
            rows = [Row(number, line) for number, line in enumerate(code, first_line + len(own))]
            files.append((name, rows))
            own += [Line(*row, "script") for row in rows]
            own += [Line(*row, "log") for row in enumerate(output, first_line + len(own))]
        finder.read_linked(files, link.url)
    script = finder.choose()[0]
    return script, [line for line in lines.get(script.origin if script else None, []) if line.text.strip()]


def _environment(title: str, texts: list[_Text], profile: Profile) -> Environment:
    """A reply only fills gaps: "I also tried 2.19" does not change what was reported."""
    known = Environment()
    for text in texts:
        prose = "\n".join([title, *text.part("prose")] if text is texts[0] else text.part("prose"))
        set_up = text.set_up or (
            "" if text is texts[0] or len(text.story) > 1 else "".join(line.text for line in text.story)
        )
        own = [version for name, version in text.listed.items() if is_the_runtime(name, profile)]
        said = read_environment(text.answers, "\n".join(text.part("log")), prose, profile, set_up, own)
        release = known if known.version or known.nightly else said
        known = replace(said, **{name: value for name, value in vars(known).items() if value})
        known = replace(known, version=release.version, nightly=release.nightly)
    return known


def _kind(title: str, texts: list[_Text], script: Script | None, profile: Profile) -> Kind | None:
    """The body decides, but a reply can show that a question, or a report of no clear kind, is a bug."""
    body = texts[0]
    choice = next(iter(body.answers.get("type", [])), "")

    def kind_of(some: list[_Text]) -> Kind | None:
        prose, log = (
            Passage([line for text in some for line in text.part(part)]) for part in ("prose", "log")
        )
        return read_kind(title, choice, body.headings, prose, log, profile, has_script=script is not None)

    kind = kind_of([body])
    return "bug" if kind in {None, "support"} and texts[1:] and kind_of(texts) == "bug" else kind


def report_from_script(source: str, profile: Profile, name: str) -> Report:
    rows = [Row(number, text) for number, text in enumerate(split_lines(source.rstrip()), 1)]
    if name.lower().endswith((".c", *_NATIVE_SUFFIXES)):
        script = Script(source, "c" if name.lower().endswith(".c") else "c++")
    else:
        script = Finder(profile).in_file(rows)
    lines = (Line(row.number, row.text, "script") for row in rows if row.text.strip())
    return Report(name, source, kind="bug", script=script, lines=(Line(0, name, "title"), *lines))
