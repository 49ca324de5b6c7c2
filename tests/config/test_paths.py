import pytest

from bot.config.load import load_config
from bot.config.patterns import compile_paths
from bot.errors import InputError
from bot.triage.codeowners import read_codeowners


@pytest.mark.parametrize(
    ("glob", "matched", "missed"),
    [
        ("src/{a,b}", ["src/a", "src/b/c.cc", "src/{a,b}"], ["src/ab", "src/c"]),
        ("{src/a,lib/{b,c}}/*.{h,cc}", ["src/a/x.h", "lib/c/x.cc"], ["lib/a/x.h", "src/a/y/x.h"]),
        ("**/*.[ch]", ["x.c", "a/b/x.h"], ["x.cc", "x.o"]),
        ("{**/test,docs/**}", ["test/a", "a/b/test/c", "docs/a/b"], ["a/docs/b"]),
        ("v[0-9][!a]", ["v1b"], ["v1a", "vxb", "v1/"]),
        ("pages/[id]/a,b[", ["pages/[id]/a,b[", "pages/i/a,b["], ["pages/id/a,b["]),
    ],
)
def test_a_path_may_hold_alternatives_and_classes(glob, matched, missed):
    paths = load_config(f"security: {{paths: ['{glob}']}}", "config").security.paths
    assert [path for path in matched + missed if compile_paths(paths).matching(path)] == matched


@pytest.mark.parametrize(("glob", "cause"), [("src/{a,b", "never closed"), ("[z-a]", "range")])
def test_a_broken_one_is_refused(glob, cause):
    with pytest.raises(InputError, match=cause):
        load_config(f"security: {{paths: ['{glob}']}}", "config")


def test_codeowners_stays_as_github_reads_it():
    assert read_codeowners("*.{c,h} @ana\n*.[ch] @bo\n").of("x.c") is None
