"""A real crash, on a TensorFlow release that has it and on one that has fixed it."""

from bot.config.profile import load_profile
from bot.reports.read import read_report
from bot.repro.lab import Lab, ReproOptions
from bot.settings import Settings
from bot.trials.pool import SessionSpec
from tests.support import samples

PROFILE = load_profile("tensorflow")
BAD, GOOD = "2.17.0", "2.22.0"
# The `if` is on a tensor, so AutoGraph must find the function's source.
SCRIPT = """\
import tensorflow as tf

@tf.function
def size(x):
    if tf.reduce_sum(x) > 0:
        x = x + 1
    return x

tf.transpose(size(tf.ones([2, 2])), perm=[-1, 0])
"""
TITLE, BODY = "`tf.transpose` aborts on a negative axis", samples.crash_report(SCRIPT, BAD)[1]


def test_check_fix_tells_the_two_apart(reprobot, tmp_path):
    (tmp_path / "issue.md").write_text(f"# {TITLE}\n\n{BODY}")
    codes = []
    with Lab(Settings().cache) as lab:
        for version in (BAD, GOOD):
            with lab.pool.install(SessionSpec(PROFILE, lab.pool.find(PROFILE, "cpu", version))) as installed:
                done = reprobot(
                    "check-fix", "--python", installed.interpreter.executable, tmp_path / "issue.md"
                )
            print(done.out)
            codes.append(done.code)
    assert codes == [1, 0]


def test_the_regression_test_of_a_script_that_needs_autograph_tells_the_two_apart():
    with Lab(Settings().cache) as lab:
        options = ReproOptions((BAD, GOOD), regression_test=True)
        test = lab.reproduce(read_report(TITLE, BODY, PROFILE), PROFILE, options).test
    assert (test.fails_on, test.passes_on) == (BAD, GOOD)
