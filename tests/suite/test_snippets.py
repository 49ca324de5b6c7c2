"""C and C++ from a report, built against the wheel's headers and judged like any script."""

from dataclasses import replace

import pytest

from bot.config.profile import load_profile
from bot.config.running import Native
from bot.reports.model import Script
from bot.reports.read import read_report
from bot.repro import snippets
from bot.repro.lab import Lab, ReproOptions
from bot.settings import Settings, load_settings
from tests.repro import toy

needs_compiler = pytest.mark.skipif(not snippets.find_compiler(), reason="no C++ compiler is installed")

REPORT = """\
It segfaults.

```c
#include <stdio.h>
#include "tensorflow/c/c_api.h"

int main(void) {
  printf("on %s\\n", TF_Version());
  return TF_TensorType(NULL);
}
```
"""


@needs_compiler
def test_a_crash_in_the_c_api_is_reproduced_with_its_stack(lab):
    profile = load_profile("tensorflow")
    report = read_report("TF_TensorType segfaults", REPORT, profile)
    verdict = lab.reproduce(report, profile, ReproOptions(("2.22.0",), minimize=True))
    (run,) = verdict.runs
    assert (verdict.verdict, run.outcome, run.signature) == ("reproduced", "segfault", "TF_TensorType")
    assert "on 2.22.0" in run.output
    assert (run.python_code, verdict.minimized, verdict.pending) == (None, None, [])


@pytest.fixture
def judge(toy_runtime):
    running = toy.PROFILE.running.model_copy(update={"native": Native(includes=("include",))})
    profile = toy.PROFILE.model_copy(update={"running": running})

    def judge(source, language="c", says="It segfaults.", **options):
        report = replace(toy.report("", says, version="1.5.0"), script=Script(source, language))
        with Lab(load_settings(Settings).cache) as lab:
            return lab.reproduce(report, profile, ReproOptions(("1.5.0",), **options))

    return judge


@needs_compiler
@pytest.mark.parametrize(
    ("source", "language", "verdict", "reason"),
    [
        (
            "#include <stdlib.h>\nint main(int n, char **v) { char *new = malloc(1); return !v[n - 1]; }",
            "c",
            "not-reproduced",
            None,
        ),
        ("struct A { int n = 0; };\nint main() { return A().n; }", "c", "not-reproduced", None),
        ("int main() { throw 1; }", "c++", "cannot-run", "not-the-runtime"),
        ("int main() { return 3; }", "c", "cannot-run", "script-error"),
        ("#include <assert.h>\nint main() { assert(0); }", "c", "cannot-run", "script-error"),
        ("#include <stdlib.h>\nint main() { abort(); }", "c++", "cannot-run", "script-error"),
        ('#include "theirs.h"\nint main() {}', "c++", "cannot-run", "compile-error"),
        ("int missing();\nint main() { return missing(); }", "c++", "cannot-run", "compile-error"),
        ("int no_main() { return 0; }", "c", "cannot-run", "compile-error"),
    ],
)
def test_how_a_snippet_ends_decides_its_verdict(judge, source, language, verdict, reason):
    found = judge(source, language)
    assert (found.verdict, found.reason) == (verdict, reason)


@needs_compiler
def test_a_slow_build_is_not_the_hang_that_was_reported(judge):
    slow = '#include <regex>\nint main() { return !std::regex_match("", std::regex("")); }'
    found = judge(slow, "c++", "It hangs forever.", timeout=1)
    assert (found.verdict, found.reason) == ("cannot-run", "compile-error")


def test_without_a_compiler_it_says_so(judge, monkeypatch):
    monkeypatch.setattr(snippets, "find_compiler", lambda: None)
    assert judge("int main() {}").reason == "needs-compiler"


@needs_compiler
def test_a_snippet_that_may_have_passed_over_a_missing_file_is_no_all_clear(judge):
    verdict = judge('#include <stdio.h>\nint main(void) { fopen("model.bin", "r"); return 0; }')
    assert (verdict.verdict, verdict.reason) == ("cannot-run", "needs-file")
