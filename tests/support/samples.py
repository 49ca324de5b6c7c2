"""A repository, reports and verdicts that many tests use."""

from bot import clock
from bot.findings import Frame, Run, Verdict
from bot.jobs.runs.repro_job import RunJob
from bot.store.tables import WorkerRow

CONFIG = """\
assignees: [ana, ben]
filesystem_path: [tensorflow/c/experimental/filesystem]
security_path: [tensorflow/security]
filesystem_security_assignee: [sam]
"""
LABELS = [
    *("type:bug", "type:build/install", "type:feature", "type:support", "comp:ops", "TF 2.17", "wontfix"),
    *("stat:awaiting response", "stat:awaiting tensorflower", "duplicate", "security", "size:XS", "size:S"),
]
ROLES = {"admin": "admin", "ana": "write", "ben": "write", "kim": "write", "sam": "maintain", "tia": "triage"}

# A failed check on every release from 2.13 to 2.22.
ABORTING_SCRIPT = """\
import tensorflow as tf

weights = tf.Variable([1.0, 2.0], dtype=tf.complex64)
momentum = tf.Variable([0.0, 0.0], dtype=tf.complex64)
tf.raw_ops.ResourceApplyMomentum(var=weights.handle, accum=momentum.handle, lr=0.1, grad=[1.0, 1.0], momentum=0.9)
"""


def add_repo(github, full_name="acme/tensors", config=CONFIG, files=None, **details):
    files = {".github/bot_config.yml": config} | (files or {})
    return github.add_repo(full_name, **{"labels": LABELS, "roles": ROLES, "files": files} | details)


def add_worker(bot):
    """Makes a worker count as online for the length of a test. It takes no run by itself."""
    with bot.database.writing() as session:
        session.add(WorkerRow(id="online", queues=["cpu"], started_at=clock.now(), seen_at=clock.after(3600)))


def work_off_runs(bot, lab):
    """Does what a worker would, until no run is queued."""
    while run := bot.start_next_run():
        RunJob(bot.context, lab, run).carry_out()
        bot.settle()


def form(behavior, script="", log="", version="2.17.0"):
    answers = {
        "Issue type": "Bug",
        "TensorFlow version": version,
        "OS platform and distribution": "Ubuntu 22.04",
        "Python version": "3.11",
        "Current behavior?": behavior,
        "Standalone code to reproduce the issue": script and f"```shell\n{script}\n```",
        "Relevant log output": log and f"```shell\n{log}\n```",
    }
    return "\n\n".join(f"### {heading}\n\n{answer or '_No response_'}" for heading, answer in answers.items())


def crash_report(script=ABORTING_SCRIPT, version="2.17.0"):
    body = form("The process dies instead of raising.", script, "Aborted (core dumped)", version)
    return "ResourceApplyMomentum aborts on complex variables", body


def vague_report():
    return "Wrong values", form("Sometimes the rows come out wrong.")


def install_report():
    log = (
        "ImportError: DLL load failed while importing _pywrap_tensorflow_internal: The module was not found."
    )
    body = form("The import fails.", "import tensorflow as tf", log).replace("Ubuntu 22.04", "Windows 11")
    return "Cannot import", body


def verdict(name="reproduced", signature="ApplyMomentumOp::Compute", source_path=None, **more):
    crash = {"outcome": "abort", "failed": True, "signature": signature, "source_path": source_path}
    crash["frames"] = [Frame(function=f"tensorflow::{signature}")]
    newest = crash if name == "reproduced" else {"outcome": "ok"}
    return Verdict(
        verdict=name, runs=[Run(version="2.17.0", **crash), Run(version="2.22.0", **newest)], **more
    )
