"""What a shell command or a notebook's magic among Python code means for that code."""

import re

_PIP = re.compile(r"\b(?:pip[\d.]{0,6}|conda|mamba) ++install ++([^;&|#`]*+)")
_TAKES_VALUE = {"-r", "-e", "-f", "-i", "-c", "-t", "--index-url", "--extra-index-url", "--find-links"}
_REQUIREMENT = re.compile(r"([A-Za-z][\w.-]{0,80}+)(?:$|[\[=<>~!@])")
_PYTHON_C = re.compile(r"""\bpython[\d.]{0,6}+(?: ++-[A-Zbd-lnp-z]\w{0,20}+){0,4}+ ++-c\s*+(["'])""")
_DOUBLE_QUOTED = re.compile(r'((?:[^"\\]|\\.)*+)"', re.DOTALL)
_ESCAPE = re.compile(r'\\(["\\$`])|\\\n')
_VARIABLE = re.compile(r"""(?<!\S)([A-Z_][A-Z\d_]*+)=("[^"$`]*+"|'[^']*+'|[^\s"'$`;]*+)(?=\s|;|$)""")
_ENV_MAGIC = re.compile(r"%(?:set_)?env ++(\w++)[ =]++(\S*+)")
_TIMED = re.compile(r"%time(?:it)?(?: ++-[nr] ?\d++)*+ ++(\S.*)")


def requested_packages(line: str) -> list[str]:
    match = _PIP.search(line)
    words = [word.strip("'\"") for word in match[1].split()] if match else []
    named = (word for before, word in zip(["", *words], words, strict=False) if before not in _TAKES_VALUE)
    found = (_REQUIREMENT.match(word) for word in named if not word.endswith((".whl", ".txt", ".gz")))
    return [name[1].lower() for name in found if name]


def python_command(text: str) -> tuple[str, int, int] | None:
    """The code of the first `python -c`, with the variables set for it, and where the command lies."""
    if "python" not in text or not (match := _PYTHON_C.search(text)):
        return None
    if match[1] == "'":
        end = text.find("'", match.end())
        code = text[match.end() : end] if end >= 0 else None
    elif quoted := _DOUBLE_QUOTED.match(text, match.end()):
        code, end = _ESCAPE.sub(lambda escape: escape[1] or "", quoted[1]), quoted.end()
    else:
        code, end = None, 0
    if code is None:
        return None
    start = text.rfind("\n", 0, match.start()) + 1
    before = text[start : match.start()]
    if before.lstrip().startswith("#") or "(" in before.rpartition(")")[2]:  # in a comment or a call
        return None
    return "\n".join([*settings(f"{before}python"), code.strip("\n")]), start, end


def settings(command: str) -> list[str]:
    """`export A=1` and `A=1 python x.py` as Python statements."""
    before, python, _ = command.partition("python")
    if not python and not command.lstrip("$ \t").startswith("export "):
        return []
    return [_setting(name, value.strip("'\"")) for name, value in _VARIABLE.findall(before)]


def magic_as_python(line: str) -> str | None:
    if match := _ENV_MAGIC.match(line):
        return _setting(match[1], match[2])
    return match[1] if (match := _TIMED.match(line)) else None


def _setting(name: str, value: str) -> str:
    return f"os.environ[{name!r}] = {value!r}"
