import csv
import io
import re
from datetime import timedelta
from html import unescape

import pytest

from bot import clock
from bot.findings import Frame, Leak, RegressionTest, Run, SuiteRun, TestResult, Verdict
from bot.store.dashboard import search
from bot.web import plots
from bot.web.markup import markdown
from bot.web.pages import inbox
from tests.dashboard.site import Parsed, Site, path_of, settings
from tests.support import samples

HOSTILE = "\"'></pre><script>alert(1)</script><img src=x onerror=alert(1)>{{7*7}}"


def text(visitor, path):
    return Parsed(visitor.get(path).text).text


def test_the_inbox_puts_first_what_needs_a_person_and_its_address_holds_every_choice(site, repo):
    crash, fixed = (repo.open_issue(*samples.crash_report(version=one)) for one in ("2.17.0", "2.16.1"))
    repo.open_issue("Heap overflow: a security vulnerability", samples.form("See the title."))
    repo.open_issue(*samples.vague_report())
    repo.open_pull("Tidy the cache", ["tensorflow/c/experimental/filesystem/cache.cc"])
    gpu = "\n\n### CUDA/cuDNN version\n\n12.3/8.9\n\n### GPU model and memory\n\nNVIDIA A100 40GB"
    closed = repo.open_issue("Slow start", samples.form("It is slow.") + gpu)
    site.bot.settle()
    site.bot.finish_run(crash, samples.verdict())
    site.bot.finish_run(fixed, samples.verdict("fixed"))
    closed.edit(action="closed", state="closed")
    site.bot.settle()
    sam = site.visitor("sam")
    model = site.bot.result(closed)["environment"]["gpu_model"]
    for query, expected in [
        ({}, [3, 1, 2, 5, 4]),
        ({"sort": "oldest", "state": "any"}, [1, 2, 3, 4, 5, 6]),
        ({"view": "mine", "sort": "newest"}, [5, 3]),
        ({"view": "reproduced"}, [1]),
        ({"view": "reporter"}, [4]),
        ({"verdict": "fixed"}, [2]),
        ({"version": "2.16.2"}, [2]),
        ({"route": "security"}, [3]),
        ({"symptom": site.bot.result(crash)["symptoms"][0], "version": "2.17"}, [1]),
        ({"owner": "@SAM", "kind": "pull"}, [5]),
        ({"cuda": "12.3", "gpu": model, "state": "closed"}, [6]),
        ({"q": " Momentum ABORTS "}, [1, 2]),
        ({"q": "#4"}, [4]),
        ({"q": 'rows" OR (*'}, []),
    ]:
        assert sam.listed(**query) == expected, query
    for bad in ("/?view=nope", "/?after=-1", "/?after=" + "9" * 30, "/?q=" + "a" * 501, "/trends?days=0"):
        assert sam.get(bad).status_code == 400
    assert sam.get("/?q=%00%ff&gpu=%00").status_code == 200


def test_paging_keeps_the_filters_and_the_export_has_every_page(site, repo, monkeypatch):
    monkeypatch.setattr(inbox, "PAGE_SIZE", 2)
    monkeypatch.setattr(inbox, "_EXPORT_BATCH", 2)
    titles = ["=1+1 kept", "+kept", "-kept", "@kept", "\uff1dkept", "other"]
    for title in titles:
        repo.open_issue(title)
    site.bot.settle()
    operator, address, pages = site.operator(), ["/?q=kept&sort=oldest"], []
    while address:
        page = operator.get(unescape(address[0])).text
        pages.append(re.findall(r'data-row href="[^"]*/(\d)"', page))
        address = re.findall(r'rel="next" href="([^"]+)"', page)
    assert pages == [["1", "2"], ["3", "4"], ["5"]]
    monkeypatch.setattr(search, "COUNT_LIMIT", 5)
    assert [operator.get(f"/?q={word}").text.count('class="count"') for word in ("kept", "other")] == [1, 10]
    rows = csv.DictReader(
        io.StringIO(operator.get("/export.csv?q=kept&sort=oldest").content.decode("utf-8-sig"))
    )
    assert [row["title"] for row in rows] == [f"'{title}" for title in titles[:5]]


def test_hostile_text_stays_text_on_every_page(site, repo):
    issue = repo.open_issue(
        f"Abort {HOSTILE}", f"{HOSTILE}\n\n" + samples.crash_report(f"import tensorflow\n# {HOSTILE}")[1]
    )
    issue.label(HOSTILE[:50], "admin")
    site.bot.settle()
    frames = [Frame(function=HOSTILE, file=HOSTILE)]
    texts = dict.fromkeys(("version", "output", "signature", "source_path", "failed_check", "build"), HOSTILE)
    run = Run(outcome="abort", failed=True, frames=frames, variant=f"`{HOSTILE}`{HOSTILE}", **texts)
    told = dict.fromkeys(("minimized", "hardware", "evidence", "switch_title"), HOSTILE)
    site.bot.finish_run(
        issue, Verdict(verdict="reproduced", runs=[run], quoted_output=f"{HOSTILE} 2", **told)
    )
    site.bot.order(issue, "/test smoke")
    test = TestResult(id=HOSTILE, area="smoke", device="cpu", outcome="crashed", output=f"{HOSTILE}\ud800")
    site.change_run(
        issue,
        "suite",
        state="failed",
        error=HOSTILE,
        suite=[SuiteRun(version="1.0", tests=[test]).model_dump()],
    )
    site.bot.settle()
    area = "/runtime?runtime=tensorflow&area=smoke&version=1.0"
    for path in ("/", path_of(issue), "/crashes", area, "/operations", f"/?gpu={HOSTILE}&q={HOSTILE}"):
        answer = site.operator().get(path)
        page = Parsed(answer.text)
        assert HOSTILE in page.text, path
        assert "default-src 'none'" in answer.headers["content-security-policy"]
        for tag, attributes in page.elements:
            assert tag not in {"img", "style"} and not any(
                name.startswith(("on", "style")) for name in attributes
            )
            assert tag != "script" or attributes["src"].startswith("/static/")


@pytest.mark.parametrize(
    ("typed", "tags", "shown"),
    [
        ("![plot](https://example.test/a.png)", "p a", "Image: plot"),
        ('<img width="4" src="https://example.test/a.png" onload=x>', "a", "Image"),
        ("[x](javascript:alert(1))", "p", "[x](javascript:alert(1))"),
        ("[out](/sign-out) [far](//example.test)", "p a a", "out far"),
        ("line 3, in <module>", "p", "line 3, in <module>"),
        ("<details><summary>Log</summary><!-- hint -->\n\nText", "details summary p", "Log Text"),
        ('</div><form action="/x"><p id="status">', "", '</div><form action="/x"><p id="status">'),
        ("# Big", "h3", "Big"),
        ("### GPU\n\n_No response_\n\n### OS\n\nLinux", "dl dt dd", "OSLinux"),
    ],
)
def test_markdown_runs_and_loads_nothing(typed, tags, shown):
    page = Parsed(markdown(typed))
    assert (" ".join(tag for tag, _ in page.elements), page.text) == (tags, shown)
    assert all(one.get("href", "https://").startswith("https://") for _, one in page.elements)


def test_an_issue_shows_its_evidence_and_reports_of_one_crash_share_a_row(site, repo):
    first, second, mended, leaking = (repo.open_issue(*samples.crash_report()) for _ in range(4))
    site.bot.settle()
    kernel = "tensorflow/core/kernels/training_ops.cc"
    test = RegressionTest(case={"script": "tf.shortest()"}, fails_on="2.22.0")
    for issue in (first, second):
        site.bot.finish_run(
            issue, samples.verdict(source_path=kernel, minimized="tf.shortest()\n", test=test)
        )
    site.bot.finish_run(mended, samples.verdict("fixed", "Other::Compute"))
    leak = Leak(bytes_per_iteration=2000, samples=[(0, 5000), (10, 25_000), (20, 45_000)])
    run = Run(version="2.22.0", outcome="leak", failed=True, leak=leak)
    site.bot.finish_run(leaking, Verdict(verdict="reproduced", runs=[run]))
    ana = site.visitor("ana")
    page = text(ana, path_of(second))
    for words in (
        "aborts on 2.17.0 and 2.22.0",
        kernel,
        "tf.shortest()",
        "Added the label type:bug",
        "stranger",
    ):
        assert words in page
    assert re.search(r"Reports of the same crash.{0,30}#1", page)
    assert "attachment" in ana.get(f"{path_of(second)}/regression-test").headers["content-disposition"]
    assert ana.get(f"{path_of(mended)}/regression-test").status_code == 404
    assert 'points="0.00,100.00 50.00,50.00 100.00,0.00"' in ana.get(path_of(leaking)).text

    crashing, fixed = (text(ana, f"/crashes?state={state}") for state in ("crashing", "fixed"))
    assert (
        f"ApplyMomentumOp::Compute Abort · {kernel}" in crashing
        and "2 reports" in crashing
        and "Other" not in crashing
    )
    assert "fails on 2.17.0passes on 2.22.0" in fixed and "Momentum" not in fixed.replace(mended.title, "")
    assert ana.listed(signature="ApplyMomentumOp::Compute") == [2, 1]


def test_trends_count_verdicts_waits_and_what_people_undid(site, repo, advance):
    issue = repo.open_issue(*samples.crash_report())
    repo.open_pull("Tidy", ["README.md"])
    site.bot.settle()
    site.change_run(issue, verdict_at=clock.after(240))
    site.bot.finish_run(issue, samples.verdict())
    issue.unassign(issue.assignees[0], "admin")
    site.bot.settle()
    page = text(site.operator(), "/trends")
    for words in ("Issues 1Pull requests 1", "Reproduced 1", "verdict4 min", "routes1 of 1 100%"):
        assert words in page
    assert "Undone by admin" in text(site.operator(), path_of(issue))
    advance(8 * 86_400)
    assert "Nothing was opened" in text(site.operator(), "/trends?days=7")


def test_the_median_wait_lies_between_the_two_middle_ones(site, repo):
    for seconds in (120, 480):
        issue = repo.open_issue(*samples.crash_report())
        site.bot.settle()
        site.change_run(issue, verdict_at=site.bot.runs(issue)[0].created_at + timedelta(seconds=seconds))
        site.bot.finish_run(issue, samples.verdict())
    assert "verdict5 min" in text(site.operator(), "/trends")


def test_columns_stack_to_a_round_scale():
    plot = plots.columns(["a", "b"], {"x": [10, 0], "y": [20, 5]})
    assert [words for _, words in plot.ticks] == ["40", "20", "0"]
    assert [(bar.y, bar.height) for bar in plot.bars] == [(75, 25), (25, 50), (87.5, 12.5)]


def test_quarters_are_the_calendars_and_a_planned_owner_is_nobody_yet(github, repo, make_bot):
    site = Site(make_bot(dry_run=True, **settings(github)))
    repo.open_issue(*samples.install_report())
    site.bot.settle()
    today, operator = clock.now(), site.operator()
    trends = Parsed(operator.get("/trends?days=1000").text).text
    assert f"Q{(today.month - 1) // 3 + 1} {today:%y}" in trends
    assert site.bot.result(repo.issues[1])["assignees"][0] not in trends.split()
    assert "to find an owner" in operator.get("/digest").text
