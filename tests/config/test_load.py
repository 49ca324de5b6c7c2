from pathlib import Path

import pytest

from bot import resources
from bot.config.load import load_config
from bot.config.profile import load_profile, profile_paths
from bot.errors import InputError

SHORT_KEYS = """
assignees:
   - ana
compiler_assignees:
   - cleo
filesystem_path:
   - tensorflow/c/experimental/filesystem
security_path:
   - tensorflow/security
segfault_memory:
   - segfault
   - memory leaks
   - wild pointer
filesystem_security_assignee:
   - sam
cuda_comment: >
   Check your
   CUDA.
"""


def test_the_short_keys_stand_for_routes():
    config = load_config(SHORT_KEYS, "f", strict=True)
    routes = config.all_routes
    assert (routes["compiler"].paths, routes["compiler"].assignees) == (("tensorflow/compiler",), ("cleo",))
    assert routes["filesystem"].assignees == routes["segfault-memory"].assignees == ("sam",)
    assert routes["segfault-memory"].symptoms == ("segfault", "memory-leak")
    assert (config.security_paths, config.security_owners) == (("tensorflow/security",), ("sam",))
    assert config.cuda_comment == "Check your CUDA."


def test_mappings_merge_lists_replace_and_the_defaults_are_unharmed():
    config = load_config("labels: {kind: {bug: [defect]}, size: []}\nrepro: {timeout: 5}", "f")
    defaults = load_config("# nothing yet", "f")
    assert (config.labels.kind["bug"], config.labels.size, config.repro.timeout) == (("defect",), (), 5)
    assert config.labels.kind["docs"] == defaults.labels.kind["docs"] != ()
    assert defaults == load_config(None, "f") and defaults.labels.kind["bug"][0] == "type:bug"


def test_values_are_read_as_people_type_them():
    config = load_config(
        "\ufeffruntime: TensorFlow\r\nassignees: ['@ana', no, 007]\r\naway: bo\r\nrepro:\r\nsecurity_path:\r\n"
        "advice: Off\r\nroutes: {a: {paths: [./src/, 'lib\\x'], labels: 2.10}}",
        "f",
        strict=True,
    )
    assert (config.runtime, config.assignees, config.advice) == ("tensorflow", ("ana", "no", "007"), False)
    assert (config.routes["a"].paths, config.routes["a"].labels) == (("src", "lib/x"), ("2.10",))
    assert config.away[0].login == "bo" and config.repro.timeout == 60


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("asignees: [a]", "1:1: unknown key 'asignees'. Did you mean 'assignees'?"),
        ("Assignees: [a]", "1:1: unknown key 'Assignees'. Did you mean 'assignees'?"),
        ("repro:\n  timout: 3", "2:3: unknown key 'repro.timout'. Did you mean 'timeout'?"),
        ("routes:\n  a:\n    path: x", "3:5: unknown key 'routes.a.path'. Did you mean 'paths'?"),
        ("away:\n- {login: a, untill: 1}", "2:14: unknown key 'away.untill'. Did you mean 'until'?"),
        ("nightly: false", "1:1: unknown key 'nightly'. Did you mean 'repro.nightly'?"),
    ],
)
def test_an_unknown_key_is_refused_only_when_strict(text, message):
    with pytest.raises(InputError) as error:
        load_config(text, "f.yml", strict=True)
    assert str(error.value) == f"f.yml:{message}"
    assert load_config(text, "f.yml").repro.nightly


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("- a", "1:1: should be keys with values"),
        ("repro:\n  timeout: soon", "2:12: repro.timeout should be a whole number"),
        ("repro: {timeout: 0}", "1:18: repro.timeout should be greater than or equal to 1"),
        ("repro: {gpu: maybe}", "1:14: repro.gpu should be 'approval', 'automatic' or 'never'"),
        ("assignees:\n  - a\n  - org/team", "3:5: assignees: 'org/team' is a team"),
        ("assignees: {a: b}", "1:12: assignees should be a list"),
        ("assignees: a, b", "1:12: assignees: 'a, b' is not a GitHub login. Write several as a list"),
        ("security_path: [../x]", "1:17: security_path: '../x' is not a path"),
        ("security: {patterns: {a: '(?=x)'}}", "1:26: security.patterns.a: not a pattern that RE2 reads"),
        ("security: {patterns: {a: 'x|'}}", "1:26: security.patterns.a: this pattern matches every text"),
        (r"security: {patterns: {a: '\pL{200}'}}", "1:26: security.patterns.a: not a pattern that RE2 reads"),
        ('segfault_memory: "\\x1c"', "1:18: segfault_memory: a keyword cannot be blank"),
        pytest.param(
            "security:\n  patterns:\n" + "".join(f"    p{n}: x\n" for n in range(501)),
            "1:1: a config holds at most 500 patterns",
            id="many patterns",
        ),
        ("labels: {kind: {bugs: a}}", "1:17: labels.kind.bugs should be 'bug', "),
        ("routes: {a: {symptoms: [segfalt]}}", "1:25: there is no checklist called 'segfalt'. Did you mean"),
        ("runtime: a/b", "1:10: 'a/b' is not the name of a profile or of a distribution."),
        ("runtime: [a]", "1:10: runtime should be text"),
    ],
)
def test_a_wrong_value_is_named_with_its_place(text, message):
    with pytest.raises(InputError) as error:
        load_config(text, "f.yml")
    assert str(error.value).startswith(f"f.yml:{message}")


@pytest.fixture
def operators_profile(tmp_path):
    folder = tmp_path / "mine"
    folder.mkdir()
    for file in (resources.CONFIG / "runtimes/tensorflow").glob("*.yml"):
        (folder / file.name).write_bytes(file.read_bytes())
    return folder


def test_a_profiles_files_merge_deeply_and_lie_under_the_repositorys(operators_profile):
    (operators_profile / "z.yaml").write_text("title: Mine\ntriage: {repro: {timeout: 7, budget: 8}}")
    runtimes = operators_profile.parent
    config = load_config("runtime: mine\nrepro: {budget: 9}", "f", runtimes=runtimes)
    assert (config.repro.timeout, config.repro.budget, "lite" in config.components) == (7, 9, True)
    assert load_profile("Mine", runtimes).title == "Mine"


def test_a_fault_in_a_profile_names_its_own_file(operators_profile):
    (operators_profile / "b.yml").write_text("\ntitel: Mine\ntriage: {repro: {timeout: soon}}")
    with pytest.raises(InputError, match=r"b\.yml:2:1: unknown key 'titel'. Did you mean 'title'"):
        load_profile("mine", operators_profile.parent)
    with pytest.raises(InputError, match=r"b\.yml:3:27: repro.timeout"):
        load_config("repro: {budget: 9}", "f", runtimes=operators_profile.parent, runtime="mine")


@pytest.mark.parametrize("runtime", sorted(profile_paths()))
def test_each_shipped_profile_gives_a_valid_config(runtime):
    assert load_config(None, "f", runtime=runtime, strict=True).runtime == load_profile(runtime).name


ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("page", ["triage.md", "runtimes.md"])
def test_the_examples_in_the_manual_load(page):
    blocks = (ROOT / "docs" / page).read_text(encoding="utf-8").split("```yaml\n")[1:]
    configs = [block.partition("```")[0] for block in blocks if not block.startswith("title:")]  # a profile
    assert configs
    for config in configs:
        assert load_config(config, page, strict=True) != load_config(None, "f")
