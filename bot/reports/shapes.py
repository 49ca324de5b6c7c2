"""Tells a line of output, of code, of shell or of prose by its shape alone.

Every pattern is anchored or bounded, so that its time is linear in the line.
"""

import keyword
import re
from itertools import pairwise

_OUTPUT = re.compile(
    r"""\s*+(?:
      \[?\d{4}-\d\d-\d\d[ T]\d\d:\d\d | \d\d-\d\d\ \d\d:\d\d:\d\d | \[?[IWEF]\d{3,4}\ \d\d:\d\d
    | [IWEF]\ [\w./-]{1,200}+:\d+\] | [VDIWEF]/[\w.-]{1,40}+[ :(]
    | \[?(?:INFO|WARNING|WARN|ERROR|FATAL|DEBUG|FAILED|CRITICAL)(?:\]|:(?!\s*+\w++\s*+=)) | (?:fatal\ )?error:
    | Traceback\ \(most | File\ ["<~/] | File\ \S{1,300}+(?<=\d)[ ,] | Cell\ In\ ?\[ | -{2,}+>\ *+\d
    | Out\ ?\[\d*+\]:
    | (?:\w{1,80}+\.){0,12}+\w{0,80}(?:Error|Exception|Warning)(?::|\s{2,}+Traceback)
    | (?:\[\d+\][ +]++\d*+\ *+|\S{1,80}+(?<=:)\ (?:line\ \d+:\ ++\d++\ )?)?
      (?i:segmentation\ fault|aborted|abort(?:\ trap)?|floating\ point\ exception
         |illegal\ (?:hardware\ )?instruction|bus\ error|killed|trace/breakpoint\ trap)
      (?:\s*+$|\ ++\(core|:\ \d|\s{2}|\ python)
    | Check\ failed | Fatal\ (?:Python\ error|signal) | terminate\ called | what\(\):
    | (?:free|malloc|realloc|munmap_chunk|malloc_consolidate)\(\): | double\ free | corrupted\ (?:size|double)
    | ==\d+== | \#\d++\ ++(?:0x|pc\ ) | @\ ++0x | \*\*\*\ (?:Check|SIG|Received|Begin|End|stack)
    | Process\ finished\ with | Assertion\ fail | Thread\ \d+\ .{0,80}received\ signal
    | \S{1,300}+(?<=\d:)\ (?:fatal\ )?(?:error|warning|\w{0,80}Warning): | Epoch\ \d+/\d | \d+/\d+\ [\[━]
    | <[\w.]{1,80}+[: ]\ ?(?:shape=|id=|object\ at|') | at\ [\w.$]{1,200}+\(
    )""",
    re.VERBOSE,
)
ARRAY_TYPE = r"(?:tensor|array|(?:[A-Z][a-z]{1,12})?(?:Tensor|Array)(?:Shape|Spec)?)"
_VALUE = re.compile(rf"\s*+\(?(?:\w{{1,20}}+\.)?{ARRAY_TYPE}\(")
_LITERAL = re.compile(
    r"""\s*+(?:[-+\d\s.,:()\[\]{}]++|(?<=[\d.])[ej]|(?:nan|inf|True|False|None)\b|b?'[^']*+'|"[^"]*+")++$"""
)
_OUTPUT_LABEL = re.compile(
    r"(?i)\W*+(?:[\w.]++ ){0,4}(?:outputs?|results?|logs?|errors?|prints?|stdout|stderr|got)"
    r"(?: (?:is|are|was|message|(?:on|of|with|in|from) [\w. -]{1,30}+))?(?: ?\([^()]{0,40}+\))?\W*+$"
)
_BARE_DTYPE = re.compile(r"dtype=(?:b?float|u?int|complex|string)\d*\)>?\s*+$")
_STATEMENT = re.compile(
    r"""\s*+(?:
      import\ ++[\w.]++(?:\s*+(?:$|[,;\#])|\ ++as\ ) | from\ ++[\w.]++\ ++import\b
    | (?:async\ ++)?def\ ++[\w*\\]++\s*+\( | class\ ++\w++\s*+[(:] | @[\w.]++\s*+(?:\(|$)
    | (?:try|else|finally)\s*+:
    | (?:async\ ++)?for\ [\w\s,()\[\]*]{1,200}\ in\b | (?:if|elif|while|with|except)\b.*[:(\[,\\]
    | (?:return|raise|assert|del|yield|await|global|nonlocal|pass|break|continue)\b
    | [A-Za-z_](?:[\w.]|\\_)*+(?:\ ?\(|\[) | print\ ++[\w"'\[]
    )""",
    re.VERBOSE,
)
_ASSIGNMENT = re.compile(
    r"\s*+[(\[]?\*?[^\W\d](?:[\w.]|\\_)*+"
    r"(?:[\s()\[\]]*+,[\s(\[*]*+[\w.]*+)*+[)\]]*+(?:: ?[\w.\[\], ]{1,60}+)?\s*+"
    r"(?:[-+*/%@&|^]|//|\*\*|<<|>>)?=(?!=)"
    r"|\s*+[a-z_]\w*+: [\w.]++(?:\[| \| )[^=]*+="
)
_SHELL = re.compile(
    r"\s*+(?:(?:\([\w.-]{1,40}+\) ?)?(?:\S{0,80}[$%]|PS [^>]{1,200}+>|[A-Z]:\\[^>]{0,200}+>) ++(?=[a-zA-Z./])"
    r"|(?:[A-Z_][A-Z\d_]*+=\S*+ ++){0,8}+(?:sudo |(?:python|pip)[\d.]*+ "
    r"|(?:uv|conda|mamba|apt|apt-get|brew|bazel"
    r"|bazelisk|cmake|git|docker|wget|curl|cd|export|source|cat|ls|mkdir|adb|gdb|gcc|g\+\+|npm|unzip|nvcc) "
    r"|nvidia-smi|\./\w)(?! *+[-+*/]?=))"
)
_QUOTED_OR_COMMENT = re.compile(r""""[^"]*+"|(?<![a-z]{2})'[^']*+'|#.*""")
_WORDS = re.compile(r"(?<![\w'])[^\W\d][\w']*+(?: [^\W\d][\w']*+)++")
_KEYWORDS = frozenset([*keyword.kwlist, "match", "case"])


def is_output(line: str) -> bool:
    """A log line, a traceback's line, a shell's word on a crash, or a printed array."""
    return bool(_OUTPUT.match(line) or (_VALUE.match(line) and _BARE_DTYPE.search(line)))


def is_printed_value(line: str) -> bool:
    """How an array prints. It is also how one is made, so this counts only amid output."""
    return bool(_VALUE.match(line))


def is_literal(line: str) -> bool:
    """Only numbers, truth values and brackets, as `print` gives them. As a statement it would do nothing."""
    return (
        bool(_LITERAL.match(line)) and line.lstrip()[:1] not in "'\"b.,:)]}" and bool(line.strip("-+ \t(["))
    )


def announces_output(line: str) -> bool:
    """A label such as "Output:" or "The result on GPU is"."""
    return bool(_OUTPUT_LABEL.match(line))


def open_brackets(line: str) -> int:
    """How many more it opens than it closes."""
    return sum(map(line.count, "([{")) - sum(map(line.count, ")]}"))


def is_shell(line: str) -> bool:
    return bool(_SHELL.match(line))


def is_code(line: str) -> bool:
    """Whether it starts a Python statement, be that valid or not."""
    return bool(_ASSIGNMENT.match(line) or (_STATEMENT.match(line) and not is_sentence(line)))


def is_sentence(line: str) -> bool:
    """Outside quotes, Python never has two names side by side. One such pair may be a lost comma."""
    pairs = 0
    for run in _WORDS.finditer(_QUOTED_OR_COMMENT.sub("0", line[:400])):
        names = [word not in _KEYWORDS for word in run[0].split(" ")]
        found = sum(a and b for a, b in pairwise(names))
        pairs += found + (found > 0 and len(names) > 3)
    return pairs >= 2
