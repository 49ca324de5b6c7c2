import shutil

import pytest
from huggingface_hub import hf_hub_download
from sklearn.feature_extraction import FeatureHasher
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from bot.jobs.issue.similar import similar_reports
from bot.reports.model import Line, Report
from bot.similar.fingerprint import STOP_WORDS, TERMS, Wording, count_terms
from bot.store import fingerprints
from tests.support import samples
from tests.sweep.backlogs import CHECKPOINT, OTHERS, issue, numbered

MODEL = "Xenova/all-MiniLM-L6-v2"


@pytest.fixture
def swept(reprobot, export):
    return lambda *reports: reprobot("sweep", export(numbered(*reports)), "--no-run", "--json").rows


def test_terms_are_hashed_as_in_the_fingerprints_that_are_stored():
    text, title = count_terms(Wording("", "The kernel and its kernels crash in größe", ""))
    stems = ["kernel", "kernel", "crash", "größe"]
    stored = FeatureHasher(TERMS, input_type="string", alternate_sign=False).transform([stems])
    assert (text.tolist(), title.tolist()) == ([stored.indices.tolist(), stored.data.tolist()], [[], []])


def test_no_word_is_left_out_that_the_stored_fingerprints_hold():
    assert STOP_WORDS <= ENGLISH_STOP_WORDS


def test_the_reporters_words_count_and_the_forms_do_not(swept):
    rows = swept(
        ("Optimizer slot is lost", "Checkpoints restored on fewer workers have no momentum."),
        *((title, samples.form(body)) for title, body in OTHERS),
        (CHECKPOINT[0], samples.form(CHECKPOINT[1])),
    )
    assert rows[5]["similar"][0] == 1
    assert rows[5]["likely_duplicate_of"] is None
    assert rows[1]["similar"] == []


def test_the_error_line_is_the_same_on_any_machine():
    def error(line):
        return Wording.of(Report("", "", lines=(Line(1, line, "log"),))).error

    here = error("ValueError: shape 12 of /home/a/x.npy is odd at 0x7f3a")
    assert here == error(r"E  ValueError: shape 7 of C:\b\y.npy is odd at 0x1c")
    assert here != error("ValueError: rank 12 is odd") and error("all went well") == ""


def test_a_shared_error_line_beats_shared_words(swept):
    def report(title, error):
        return title, f"It stops.\n\n```\nTraceback (most recent call last):\n{error}\n```"

    rows = swept(
        report("Export fails", "KeyError: slot 4 is not tracked"),
        report("Saving a model fails", "OSError: quota exceeded"),
        report("Saving fails", "KeyError: slot 19 is not tracked"),
    )
    assert rows[3]["similar"] == [1, 2]


def test_one_fault_through_sibling_ops_meets_by_the_runs_signatures(bot, repo):
    opened = []
    for title, signature in [
        ("Beta", "DecodeWavOp::ReadHeader"),
        ("Alpha", "MaxPoolingOp::ComputeWindow"),
        ("Gamma", "MaxPoolingGradOp::ComputeWindow"),
    ]:
        opened.append(repo.open_issue(title, samples.crash_report()[1]))
        bot.settle()
        bot.finish_run(opened[-1], samples.verdict(signature=signature))
    assert [row.number for row in similar_reports(bot.context, bot.row(opened[-1]))] == [
        2,
        1,
    ]  # a tie would put 1 first


def test_earlier_issues_that_come_in_later_are_ranked_too(reprobot, export):
    path = export(numbered(CHECKPOINT, *OTHERS, CHECKPOINT))
    assert reprobot("sweep", path, "--no-run", "--json", "--limit", 1).rows[5]["similar"] == []
    assert reprobot("sweep", path, "--no-run", "--json").rows[5]["similar"][0] == 1


def test_a_copy_is_named_in_public_and_nothing_is_closed(github, repo, make_bot, database_url):
    bot = make_bot(database_url=database_url, **github.app_settings())
    opened = []
    for report in (CHECKPOINT, OTHERS[0], ("Optimizer slots", "A checkpoint has too many."), CHECKPOINT):
        opened.append(repo.open_issue(*report))
        bot.settle()
    *_, related, copy = opened
    assert "reads much like #1" in copy.bot_comments[0]
    assert copy.state == "open" and "duplicate" not in copy.labels
    assert not any("reads much like" in comment for comment in related.bot_comments)
    assert [row.number for row in similar_reports(bot.context, bot.row(copy))] == [1, 3]

    copy.edit(title=OTHERS[1][0], body=OTHERS[1][1])
    bot.settle()
    assert "reads much like" not in copy.bot_comments[0]
    assert similar_reports(bot.context, bot.row(copy)) == []


def test_a_security_report_is_suggested_to_maintainers_alone(swept):
    rows = swept((CHECKPOINT[0], f"{CHECKPOINT[1]} It is exploitable."), CHECKPOINT)
    assert rows[1]["security"] and rows[2]["similar"] == [1]
    assert rows[2]["likely_duplicate_of"] is None and "#1" not in (rows[2]["comment"] or "")


def test_one_text_about_two_functions_is_no_duplicate(swept):
    rows = swept(
        *((f"{CHECKPOINT[0]} in {name}", CHECKPOINT[1]) for name in ("conv_2d", "conv_3d", "conv_3d"))
    )
    assert [rows[number]["likely_duplicate_of"] for number in (2, 3)] == [None, 2]


def test_an_old_report_is_found_behind_many_with_common_words(reprobot, export, monkeypatch):
    monkeypatch.setattr("bot.jobs.issue.similar._CANDIDATES", 3)
    looked_at, lookup = [], fingerprints.earlier_sharing
    monkeypatch.setattr(
        fingerprints, "earlier_sharing", lambda *given: looked_at.append(lookup(*given)) or looked_at[-1]
    )
    fillers = [issue(number, "Training diverges", "The weights come back.") for number in range(2, 12)]
    path = export([issue(1, *CHECKPOINT), *fillers, issue(12, *CHECKPOINT)])
    assert reprobot("sweep", path, "--no-run", "--json").rows[12]["similar"][0] == 1
    assert max(map(len, looked_at)) == 3


def test_a_model_finds_what_is_said_in_other_words(swept, settings, tmp_path):
    reports = [
        ("Graphics card is not detected", "After the upgrade my NVIDIA device is invisible."),
        ("Typo in the upgrade guide", "A heading on the visible page is misspelt."),
        ("No GPU visible after the upgrade", "CUDA finds nothing."),
    ]
    assert swept(*reports)[3]["similar"] == [2, 1]
    settings(embedding_model=MODEL)
    assert swept(*reports)[3]["similar"] == [1, 2]

    (tmp_path / "model/onnx").mkdir(parents=True)
    for file in ("tokenizer.json", "onnx/model.onnx"):
        shutil.copy(hf_hub_download(MODEL, file), tmp_path / "model" / file)
    settings(embedding_model=tmp_path / "model")
    assert swept(*reports)[3]["similar"] == [1, 2]


def test_a_broken_model_stops_a_sweep_but_not_the_service(reprobot, export, settings, tmp_path, repo, bot):
    settings(embedding_model=tmp_path)
    outcome = reprobot("sweep", export([issue(1)]), "--no-run")
    assert outcome.code == 2 and "tokenizer.json" in outcome.err

    bot.limit(embedding_model=str(tmp_path))
    opened = repo.open_issue(*samples.install_report())
    bot.settle()
    assert opened.bot_comments
