"""Small pieces of Markdown."""

from collections.abc import Iterable, Sequence

Blocks = Iterable[str]


def table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Leaves out a column that is empty in every row, and a table that has no row."""
    body = list(rows)
    used = [at for at in range(len(heads)) if any(row[at] for row in body)]
    lines = [heads, ["---"] * len(heads), *body] if body else []
    return "\n".join(f"| {' | '.join(_cell(line[at]) for at in used)} |" for line in lines)


def _cell(text: str) -> str:
    return " ".join(text.split()).replace("|", r"\|")


def listed(names: Iterable[object]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def sentence(text: str) -> str:
    return text and text[0].upper() + text[1:].removesuffix(".") + "."
