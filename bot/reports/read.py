"""Issue text to Report."""

import re
from collections.abc import Sequence

from bot.config.profile import Profile
from bot.reports.model import Environment, Line, Report, Script


def read_report(title: str, body: str, profile: Profile, forms: Sequence[str] = ()) -> Report:
    text = body.replace("\r\n", "\n")
    blocks = [block.partition("\n")[2] for block in text.split("```")[1::2]]
    source = next((block for block in blocks if f"import {profile.module}" in block), None)
    version = re.search(rf"(?i){profile.module} version\D{{1,20}}(\d+\.\d+(?:\.\d+)?)", text)
    lines = [Line(number, line, "prose") for number, line in enumerate(text.split("\n"), 1) if line]
    return Report(
        title,
        body,
        environment=Environment(version=version[1] if version else None),
        kind="bug",
        script=Script(source) if source else None,
        lines=(Line(0, title, "title"), *lines),
        log="".join(block for block in blocks if block != source),
        prose=text,
    )


def report_from_script(source: str, profile: Profile, name: str) -> Report:
    return Report(name, source, kind="bug", script=Script(source))
