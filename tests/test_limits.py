"""Input past a limit is refused by name, in a process with too little memory and time to swallow it."""

import json
import subprocess
import sys

import pytest

CAPS = ["prlimit", f"--data={600 * 2**20}", "--cpu=20"]
REPORT = "# It segfaults\n\nimport tensorflow as tf"
ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 45))


def config_with_patterns(*patterns):
    named = {f"p{number}": pattern for number, pattern in enumerate(patterns)}
    return json.dumps({"checklists": {"costly": {"patterns": named}}})


REFUSED = {
    "alias bomb": ("check-config", "c.yml", ALIASES, "too large"),
    "deep YAML": ("check-config", "c.yml", "[" * 900_000, "nest"),
    "long YAML": ("check-config", "c.yml", "- x\n" * 5_000_000, "longer than"),
    "huge pattern": ("check-config", "c.yml", config_with_patterns(r"(\pL{30}){30}"), "too large"),
    "repeated repeats": ("check-config", "c.yml", config_with_patterns("((a{999}){999}){999}"), "repetition"),
    "many patterns": ("check-config", "c.yml", config_with_patterns(*(f"a{n}" for n in range(900))), "500"),
    "deep JSON": ("triage", "i.json", "[" * 5_000_000, "nested too deeply"),
    "long JSON": ("triage", "i.json", " " * 26_000_000, "larger than 25 MB"),
    "long Markdown": ("triage", "i.md", REPORT + "> " * 5_000_000, "The limit is 262,144"),
    "deep export": ("sweep", "i.json", '{"a":' * 5_000_000, "too deep"),
    "cut-off export": ("sweep", "i.json", "[" * 5_000_000, "is cut off"),
}


def capped(folder, *words):
    command = [*CAPS, sys.executable, "-m", "bot", *words]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


@pytest.mark.parametrize("case", REFUSED)
def test_what_is_past_a_limit_is_refused(case, tmp_path):
    command, name, text, cause = REFUSED[case]
    (tmp_path / name).write_text(text)
    done = capped(tmp_path, command, name)
    assert done.returncode == 2, done.stderr[-2000:]
    assert cause in " ".join(done.stderr.split())


def test_nesting_and_backtracking_below_the_limits_cost_little(tmp_path):
    bodies = ["> " * 100_000, "- " * 100_000, "[" * 200_000, "<details>" * 20_000, "a" * 200_000 + "!"]
    for number, body in enumerate(bodies):
        (tmp_path / f"{number}.md").write_text(f"{REPORT}\n\n{body}")
    (tmp_path / "c.yml").write_text(config_with_patterns("(a+)+$", "(a|aa)*b"))
    done = capped(tmp_path, "triage", "--json", "--config", "c.yml", *sorted(tmp_path.glob("*.md")))
    assert [json.loads(line)["symptoms"] for line in done.stdout.splitlines()] == [["segfault"]] * len(bodies)
