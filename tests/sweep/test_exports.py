import json

import pytest
from sqlalchemy import select

from bot.errors import InputError
from bot.jobs.projects import project_of_reports
from bot.jobs.sweep.export import read_export
from bot.jobs.sweep.running import Runner
from bot.settings import Settings
from bot.store.tables import IssueRow
from tests.support import samples
from tests.sweep.backlogs import OTHERS, issue, numbered

THREE = [issue(1, "Größe", labels=[{"name": "bug"}]), issue(2, body=None), issue(3)]
LINES = [json.dumps(one, ensure_ascii=False) for one in THREE]


def read(tmp_path, content):
    path, faults = tmp_path / "issues.json", []
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    records = read_export(path, faults.append).records
    return {number: one.issue.model_dump(exclude_unset=True) for number, one in records.items()}, faults


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(THREE, indent=2),
        json.dumps(THREE[:2]) + json.dumps(THREE[2:]),
        json.dumps([THREE[:2], THREE[1:]]),
        json.dumps({"total_count": 3, "items": THREE}),
        "\n".join(json.dumps(one, indent=2) for one in THREE),
        "\r\n\r\n".join(LINES).encode("utf-8-sig"),
        "\r\n".join(LINES).encode("utf-16"),
    ],
    ids=["array", "pages", "overlapping pages", "search", "jq", "notepad", "powershell"],
)
def test_every_shape_of_export_reads_the_same(tmp_path, content):
    assert read(tmp_path, content) == read(tmp_path, "\n".join(LINES))
    assert read(tmp_path, content)[0][1]["title"] == "Größe"


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ("7", "should be an object"),
        ('{"title": "t", "body": ""}', "no 'number'"),
        (json.dumps(issue(9, title=5)), "title: "),
        (json.dumps(issue(2**70)), "number: "),
        (json.dumps(issue(9, created_at="yesterday")), "created_at: "),
        (json.dumps(issue(9, created_at="0001-01-01T00:00:00+05:00")), "out of range"),
        (json.dumps(issue(9, body="x" * 300_000)), "262,144 characters"),
        (json.dumps(issue(1, "Another")), "line 1 is also #1"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_line_is_named_and_costs_no_other(tmp_path, bad, cause):
    records, [fault] = read(tmp_path, "\n".join([LINES[0], "", bad, *LINES[1:]]))
    assert list(records) == [1, 2, 3]
    assert "issues.json:3: record 2" in fault and cause in fault


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "holds no issue"),
        ("number,title\n" + "1,Crash\n" * 5000, "json:1: the record here is not valid JSON"),
        ("\n".join(LINES)[:-9], "json:3: the record here is not valid JSON"),
        (json.dumps(THREE, indent=2).replace('"number": 1,', '"number": 1'), "json:2: the record"),
        (json.dumps(THREE)[:-1], "json:1: the file is cut off"),
        ('{"a":' * 5000, "too deep"),
        ("\n".join(LINES[::-1]).encode("cp1252"), "json:3: this is not UTF-8"),
        (json.dumps(issue(1, comments=[{"body": "import os"}])), "does not say who wrote what"),
        (
            json.dumps(issue(1, comments=[{"author": {"login": "eve"}, "body": "x"}])),
            "does not say who wrote",
        ),
    ],
    ids=["empty", "csv", "cut line", "broken", "cut list", "deep", "windows", "no authors", "no reporter"],
)
def test_a_damaged_or_ambiguous_file_is_refused_with_its_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, content)


def test_an_export_takes_nothing_away(reprobot, export, make_bot):
    first = [issue(number, html_url=f"https://example.com/a/b/issues/{number}") for number in (1, 2)]
    for issues in (first, [[]], first[1:]):
        assert reprobot("sweep", export(issues), "--no-run").code == 0
    refused = reprobot("sweep", export([issue(1, html_url="https://example.com/c/d/issues/1")]), "--no-run")
    assert refused.code == 2 and "another name" in refused.err
    with make_bot().database.reading() as session:
        assert [row.url for row in session.scalars(select(IssueRow).order_by(IssueRow.number))] == [
            one["html_url"] for one in first
        ]


def test_an_interrupted_sweep_has_printed_what_was_done(reprobot, export, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(Runner, "run", interrupt)
    outcome = reprobot("sweep", export([issue(1), issue(2, *samples.crash_report()), issue(3)]), "--json")
    assert (outcome.code, [json.loads(line)["number"] for line in outcome.out.splitlines()]) == (130, [1, 3])


def test_triage_reads_what_a_sweep_reads(reprobot, tmp_path):
    (tmp_path / "issue.json").write_bytes(LINES[0].encode("utf-16"))
    assert reprobot("triage", tmp_path / "issue.json", "--json").code == 0


def test_a_sweep_goes_past_bad_records_and_odd_text(reprobot, export):
    odd = issue(2, "NUL \0 \x1b[2J [/bold]", "half a pair \ud83d", html_url="javascript:alert(1)")
    path = export([issue(1), {"number": "x"}, odd, issue(4, pull_request={}), issue(5, "", "")])
    outcome = reprobot("sweep", path, "--no-run", "--json")
    assert list(outcome.rows) == [1, 2, 5]
    assert "issues.jsonl:2" in outcome.err and "Skipped 1 record" in outcome.err


def test_ghs_output_with_a_script_in_the_reporters_comment(reprobot, export):
    script = f"```python\n{samples.ABORTING_SCRIPT}```"
    listed = issue(
        7,
        "Segmentation fault",
        state="OPEN",
        author={"login": "rui"},
        createdAt="2026-01-02T03:04:05Z",
        comments=[{"id": "IC_a", "author": {"login": "rui"}, "body": script}],
    )
    row = reprobot("sweep", export([[listed]]), "--no-run", "--json").rows[7]
    assert "ResourceApplyMomentum" in row["script"]
    assert (row["symptoms"], row["repro"], row["similar"]) == (["segfault"], None, [])


def test_filters(reprobot, export):
    path = export(
        issue(day, labels=labels, state=state, created_at=f"2026-03-0{day}T23:00:00Z")
        for day, labels, state in [
            (1, ["Bug"], "open"),
            (2, ["bug", "gpu"], "closed"),
            (3, [], "open"),
            (4, ["gpu", "bug"], "open"),
        ]
    )
    for flags, wanted in {
        "": [1, 2, 3, 4],
        "--label bug --label GPU": [2, 4],
        "--state closed": [2],
        "--since 2026-03-02 --until 2026-03-03": [2, 3],
        "--label bug --state open --limit 1": [4],
    }.items():
        assert list(reprobot("sweep", path, "--no-run", "--json", *flags.split()).rows) == wanted, flags


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--apply", "never written back"),
        ("--since soon", "not a date"),
        ("--since 2026-01-01", "add createdAt"),
        ("--runtime pytorhc", "pytorch"),
        ("--versions newest", "not a version"),
        ("--python /nowhere", "nothing at /nowhere"),
    ],
)
def test_bad_usage_names_its_cause(reprobot, export, flags, cause):
    outcome = reprobot("sweep", export([issue(1)]), *flags.split())
    assert outcome.code == 2 and cause in outcome.err


def test_a_repository_needs_a_token(reprobot):
    outcome = reprobot("sweep", "acme/tensors")
    assert outcome.code == 2 and "REPROBOT_GITHUB_TOKEN" in outcome.err


def test_exports_never_mix(reprobot, export):
    def sweep(reports, name):
        return reprobot("sweep", export(numbered(*reports), name), "--no-run", "--json").rows

    first = sweep([OTHERS[0], OTHERS[0]], "a/issues.jsonl")
    second = sweep([OTHERS[1], OTHERS[0]], "b/issues.jsonl")
    assert (first[2]["repository"], first[2]["similar"]) == ("_exports/issues", [1])
    assert (second[2]["repository"], second[2]["similar"]) == ("_exports/issues-2", [])
    assert sweep([OTHERS[0], OTHERS[0]], "a/issues.jsonl") == first


def test_a_stray_import_in_a_large_backlog_does_not_stop_its_sweep():
    texts = ["```\nimport beads\nimport sheets\n```", *["The window flickers."] * 200]
    assert project_of_reports(texts, None, Settings(_env_file=None)) is None
