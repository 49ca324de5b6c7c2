"""However a report is worded, the same Records give the same verdict."""

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.claims.stored import answer, report_of

# The call, what it prints, and what it should print.
BUGS = [
    ("print(tc.mean([2, 4, 6]))", "5.0", "4.0"),
    ("print(tc.total([1, 2]))", "Tensor(3, dtype=int32)", "Tensor(3, dtype=int64)"),
    ("print(tc.negate(0.0))", "0.0", "-0.0"),
    ("print(tc.unit('speed'))", "speed in metres per hour", "speed in metres per second"),
    ("print(tc.power(3, 39))", "4052555153018976256", "4052555153018976267"),
]
WORDS = [
    ("Actual behavior", "Expected behavior"),
    ("What happens", "What would be right"),
    ("Here", "On paper"),
    ("Ich bekomme", "Richtig wäre"),
    ("Obtengo", "Debería ser"),
    ("実際の出力", "正しい値"),
]
LAYOUTS = ["### {}\n\n```\n{}\n```", "{}:\n\n```text\n{}\n```", "{}: `{}`.", "**{}**\n\n```\n{}\n```"]
ASIDES = [
    "Found while looking into the segfault in #12.",
    "It crashes my training later on.",
    "I have not tried it on a GPU.",
    "We saw this after 3 days, on 2 of our machines.",
    "This might be related to the memory leak in #7.",
    "Thanks for the library!",
]
TITLES = ["Wrong result", "Something is off", "Falsches Ergebnis", "A question about a result"]


@st.composite
def reports(draw):
    call, *values = draw(st.sampled_from(BUGS))
    layout, words = draw(st.sampled_from(LAYOUTS)), draw(st.sampled_from(WORDS))
    parts = [f"```python\nimport tinycalc as tc\n{call}\n```", *map(layout.format, words, values)]
    parts += draw(st.lists(st.sampled_from(ASIDES), max_size=3, unique=True))
    return draw(st.sampled_from(TITLES)), "\n\n".join(draw(st.permutations(parts)))


@settings(max_examples=200)
@given(reports())
def test_order_headings_asides_and_language_change_nothing(text):
    report = report_of(*text)
    found = [answer(report, releases) for releases in ("1.0 1.1", "1.0 1.5", "1.0 2.0")]
    assert found == ["reproduced", "output-changed", "fixed"]
