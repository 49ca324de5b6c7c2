import pytest

from bot.triage.codeowners import CodeOwners

FILE = """\ufeff# owners\r
*            @everyone\r
*.js         @js # a comment @nobody
/build/logs/ @logs
docs/*       @docs docs@example.com
apps/        @apps
/apps/github
**/cache     @cache
/a/**/z.c    @deep @org/team
/my\\ files/ @spaces
!*.js        @negated
/[ab].c      @range
*.js         not-an-owner
"""


@pytest.mark.parametrize(
    ("path", "people"),
    [
        ("README", ("everyone",)),
        ("src/x.js", ("js",)),
        ("src/x.JS", ("everyone",)),
        ("build/logs/a/b.txt", ("logs",)),
        ("src/build/logs/b.txt", ("everyone",)),
        ("docs/a.md", ("docs",)),
        ("docs/deeper/a.md", ("everyone",)),
        ("src/apps/a.c", ("apps",)),
        ("src/apps", ("everyone",)),
        ("apps/github/a.c", ()),
        ("x/y/cache/a", ("cache",)),
        ("a/z.c", ("deep",)),
        ("a/b/c/z.c", ("deep",)),
        ("my files/a", ("spaces",)),
        ("a.c", ("everyone",)),
    ],
)
def test_it_is_read_as_github_reads_it(path, people):
    assert CodeOwners(FILE).of(path).people == people


def test_the_last_match_wins_in_a_long_file():
    owners = CodeOwners("".join(f"/src/ @user{number}\n" for number in range(1234)))
    assert owners.of("src/a").people == ("user1233",)
    assert owners.of("other/a") is None


def test_patterns_too_large_to_compile_together_still_match():
    owners = CodeOwners("".join(f"{'?*a' * 330}{number} @user{number}\n" for number in range(100)))
    assert owners.of("a" * 660 + "7").people == ("user7",)
