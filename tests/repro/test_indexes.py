"""Looking up versions, and installing from a profile's own indexes."""

import os
import socket
import ssl
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from bot.builds.cache import Environments
from bot.builds.contents import distributions_in
from bot.builds.index import Index
from bot.builds.sources import general_indexes
from bot.builds.uv import Uv
from bot.config.packages import Packages
from bot.config.profile import load_profile
from bot.errors import BuildUnavailable, InputError, Outage
from bot.settings import ReproSettings, load_settings
from tests.repro import toy
from tests.repro.toy_index import ToyIndex


@pytest.fixture
def general(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("UV_") or name.upper().endswith("_PROXY")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("UV_NO_CONFIG", "1")
    monkeypatch.setenv("UV_HTTP_RETRIES", "0")
    with ToyIndex(tmp_path / "general") as index:
        monkeypatch.setenv("UV_DEFAULT_INDEX", index.url)
        yield index


@pytest.fixture
def special(tmp_path):
    with ToyIndex(tmp_path / "special") as index:
        index.html = True  # and so without dates, as PyTorch's is
        yield index


class Machine:
    """Each call starts anew, as a command does."""

    def __init__(self, cache):
        self.cache, self.settings, self.packages = cache, {"index_url": None}, {"cpu": ["toy"]}

    @property
    def uv(self):
        return Uv(self.cache, ReproSettings(_env_file=None, **self.settings))

    def index(self, device="cpu", **options):
        return Index(self.uv, Packages(**self.packages), device, **options)

    def install(self, word, *extras):
        """Returns the versions of what can be imported."""
        running = toy.PROFILE.running.model_copy(update={"packages": Packages(**self.packages)})
        profile = toy.PROFILE.model_copy(update={"running": running})
        with Environments(self.uv).lease(self.index().find(word), profile, extras=extras) as installed:
            folders = [installed.interpreter.module_folder.parent, *installed.interpreter.extra_paths]
            return sorted(" ".join(pair) for folder in folders for pair in distributions_in(folder).items())


@pytest.fixture
def machine(tmp_path, general):
    return Machine(tmp_path / "cache")


def test_one_request_answers_every_question_for_an_hour(machine, general):
    for version in ("1.0.0", "1.0.1", "1.1.1", "1.1.2", "1.2.0rc1"):
        general.publish("toy", version)
    general.publish("toy", "1.1.3", yanked="it is broken")
    words = ("latest", "1.1", "1.1.3", "1.2.0rc1")
    assert [machine.index().find(word).version for word in words] == ["1.1.2", "1.1.1", "1.1.3", "1.2.0rc1"]
    assert [build.version for build in machine.index().series()] == ["1.0.0", "1.1.1"]
    machine.packages |= {"bisect_patches": True, "oldest": "1.0.1"}
    assert [build.version for build in machine.index().series()] == ["1.0.1", "1.1.1", "1.1.2"]
    assert general.requests == ["/simple/toy/"]
    general.publish("toy", "1.3.0")
    assert machine.index().find("latest").version == "1.1.2"
    os.utime(next(machine.cache.glob("listings/*")), (0, time.time() - 3601))
    assert machine.index().find("latest").version == "1.3.0"


def test_what_is_remembered_hides_no_version_that_is_asked_for(machine, general):
    general.publish("toy", "1.0.0")
    machine.index().find("latest")
    general.publish("toy", "1.1.0")
    assert machine.index().find("1.1.0").version == "1.1.0"
    general.publish("toy", "1.2.0")
    assert machine.index(refresh=True).find("latest").version == "1.2.0"


def test_only_wheels_for_this_machine_count(machine, general):
    general.publish("toy", "1.0.0", requires_python=">=3.10.2,<3.12", day="2024-05-01")
    general.facts |= {"toy-2.0.0-cp311-cp311-win_amd64.whl": {}, "toy-3.0.0.tar.gz": {}}
    build = machine.index().find("latest")
    assert (build.version, build.pythons, build.uploaded.year) == ("1.0.0", (10, 11), 2024)


@pytest.mark.parametrize("way", ["address", "netrc", "variables", "uv.toml"])
def test_credentials_are_honoured(machine, general, monkeypatch, tmp_path, way):
    general.publish("toy", "1.0.0")
    general.login, with_login = b"ada:s3/cret", general.url.replace("//", "//ada:s3%2Fcret@")
    if way == "address":
        machine.settings["index_url"] = with_login
    elif way == "netrc":
        (tmp_path / "netrc").write_text("machine 127.0.0.1 login ada password s3/cret")
        monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    elif way == "variables":
        monkeypatch.setenv("UV_DEFAULT_INDEX", f"our-mirror={general.url}")
        monkeypatch.setenv("UV_INDEX_OUR_MIRROR_USERNAME", "ada")
        monkeypatch.setenv("UV_INDEX_OUR_MIRROR_PASSWORD", "s3/cret")
    else:
        (tmp_path / "uv.toml").write_text(f"[[index]]\nurl = '{with_login}'\ndefault = true")
        monkeypatch.setenv("UV_CONFIG_FILE", str(tmp_path / "uv.toml"))
        monkeypatch.delenv("UV_DEFAULT_INDEX")
        monkeypatch.delenv("UV_NO_CONFIG")
    assert machine.install("latest") == ["toy 1.0.0"]


def test_the_proxy_is_used(machine, general, special, monkeypatch):
    special.publish("toy", "2.0.0")
    monkeypatch.setenv("HTTP_PROXY", special.url.removesuffix("/simple"))
    assert (machine.index().find("latest").version, general.requests) == ("2.0.0", [])


def test_wrong_credentials_are_not_a_missing_version(machine, general):
    general.publish("toy", "1.0.0")
    machine.settings["index_url"] = general.url.replace("//", "//ada:canary@")
    machine.index().find("latest")
    general.login = b"ada:changed"
    for attempt in (lambda: machine.install("1.0.0"), lambda: machine.index().find("1.1.0")):
        with pytest.raises(Outage, match="refused the credentials") as raised:
            attempt()
        assert raised.value.reason == "install-failed" and "canary" not in str(raised.value)


@pytest.mark.parametrize("day", ["2024-01-20", None], ids=["dated", "undated"])
def test_dependencies_are_those_of_the_releases_time_if_the_index_tells(machine, general, day):
    general.publish("toy", "1.0.0", requires=["helper"], day="2024-01-01")
    general.publish("helper", "1.0", day=day)
    general.publish("helper", "2.0", day=day and "2025-01-01")
    assert machine.install("latest") == ["helper 1.0" if day else "helper 2.0", "toy 1.0.0"]


@pytest.mark.parametrize(("torch", "numpy"), [("2.1.0", "1.26.4"), ("2.3.0", "2.0.0")])
def test_an_index_without_dates_pairs_pytorch_with_a_numpy_that_it_can_use(machine, general, torch, numpy):
    shipped = load_profile("pytorch", None).running.packages
    machine.packages |= {"companions": shipped.companions, "overrides": shipped.overrides}
    general.publish("toy", torch)
    for version in ("1.26.4", "2.0.0"):
        general.publish("numpy", version)
    assert machine.install("latest") == [f"numpy {numpy}", f"toy {torch}"]


def cpu_index(special, **more):
    return {"indexes": {"toy-cpu": {"url": special.url, "holds": ["toy", "vision"], "builds": "cpu"} | more}}


def test_cpu_builds_come_from_the_profiles_index_and_their_dependencies_do_not(machine, general, special):
    machine.packages |= cpu_index(special)
    general.publish("toy", "1.0.0", requires=["nvidia-cublas"])
    general.publish("vision", "1.0", requires=["toy==1.0.0"])
    general.publish("helper", "1.0")
    special.login = b"ada:secret"
    machine.settings["indexes"] = f"toy-cpu={special.url.replace('//', '//ada:secret@')}"
    special.publish("toy", "1.0.0+cpu", requires=["helper"])
    special.publish("vision", "1.0+cpu", requires=["toy==1.0.0"])
    special.publish("vision", "2.0+cpu", requires=["toy==2.0.0"])
    special.publish("helper", "9.0")
    assert machine.install("latest", "vision") == ["helper 1.0", "toy 1.0.0+cpu", "vision 1.0+cpu"]
    installed = Environments(machine.uv).installed()
    assert str(machine.index().find("1.0.0", installed)) == "toy 1.0.0"
    assert machine.index("gpu").find("1.0.0", installed).requirement == "toy==1.0.0"
    assert not [
        path for path in machine.cache.rglob("*") if path.is_file() and b"secret" in path.read_bytes()
    ]


def test_cuda_is_installed_for_a_cpu_only_on_the_operators_word(machine, general, special):
    machine.packages |= cpu_index(special)
    general.publish("toy", "1.0.0", requires=["nvidia-cublas"])
    general.publish("nvidia_cublas", "1.0")
    special.down = True
    with pytest.raises(BuildUnavailable, match="REPROBOT_INDEXES=toy-cpu=URL"):
        machine.install("latest")
    machine.settings["index_url"] = general.url
    with pytest.raises(BuildUnavailable, match="several GB of CUDA"):
        machine.install("latest")
    machine.settings["indexes"] = "toy-cpu=default"
    assert machine.install("latest") == ["nvidia-cublas 1.0", "toy 1.0.0"]


@pytest.mark.parametrize("reachable", [True, False])
def test_an_extra_is_a_cpu_build_or_is_left_out(machine, general, special, reachable):
    machine.packages |= cpu_index(special, holds=["rival"], builds=None)
    general.publish("toy", "1.0.0", day="2024-01-01")
    general.publish("rival", "1.0", requires=["nvidia-cublas"], day="2024-01-01")
    general.publish("wrapper", "1.0", requires=["rival"], day="2024-01-01")
    general.publish("nvidia_cublas", "1.0", day="2024-01-01")
    special.publish("rival", "1.0+cpu")
    special.down = not reachable
    assert machine.install("latest", "rival", "wrapper") == [*["rival 1.0+cpu"] * reachable, "toy 1.0.0"]


def test_an_outage_of_an_index_that_the_operator_named_leaves_no_extra_out(machine, general, special):
    machine.packages |= cpu_index(special, url="https://unused.invalid", holds=["rival"], builds=None)
    machine.settings["indexes"] = f"toy-cpu={special.url}"
    general.publish("toy", "1.0.0")
    special.down = True
    with pytest.raises(Outage):
        machine.install("latest", "rival")


def test_nightlies_come_from_their_own_index_and_may_be_out_of_reach(machine, general, special):
    machine.packages |= cpu_index(special, holds=["toy", "toylib"], builds="nightly") | {"nightly": ["toy"]}
    general.publish("toylib", "1.0.0")
    special.publish("toy", "1.1.0.dev20260101", requires=["toylib>=1.0.0"])
    special.publish("toylib", "1.1.0.dev20260101")
    special.publish("toy", "1.1.0")
    special.down = True
    with pytest.raises(BuildUnavailable, match="did not answer") as raised:
        machine.index().find("nightly")
    assert raised.value.reason == "no-such-version"
    special.down = False
    assert machine.install("nightly") == ["toy 1.1.0.dev20260101", "toylib 1.1.0.dev20260101"]
    special.down = True
    with pytest.raises(Outage):  # it has answered before
        machine.index(refresh=True).find("nightly")


def test_an_outage_is_not_taken_for_an_extra_that_cannot_be_had(machine, general):
    general.publish("toy", "1.0.0")
    general.publish("helper", "1.0")
    machine.install("latest")
    general.down = True
    with pytest.raises(Outage, match="503"):
        machine.install("latest", "helper")
    general.down = False
    assert machine.install("latest", "helper") == ["helper 1.0", "toy 1.0.0"]


def test_extras_fit_what_the_release_holds_and_bring_no_copy_of_it(machine, general):
    machine.packages = {"cpu": ["toy", "toy-full"], "same_series": ["legacy"]}
    general.publish("toy", "1.1.0", requires=["numbers<2"])
    general.publish("toy_full", "1.1.0")
    for version in ("1.0", "2.0"):
        general.publish("numbers", version)
        general.publish("addon", version, requires=[f"numbers>={version}", "toy-full"])
    for version in ("1.0.0", "1.1.1", "1.2.0"):
        general.publish("legacy", version)
    general.publish("misfit", "1.0", requires=["numbers>=2"])
    extras = ("absent", "addon", "legacy", "misfit", "numbers")
    assert machine.install("1.1.0", *extras) == ["addon 1.0", "legacy 1.1.1", "numbers 1.0", "toy 1.1.0"]
    general.requests.clear()
    assert machine.install("1.1.0", "misfit", "legacy") == ["legacy 1.1.1", "numbers 1.0", "toy 1.1.0"]
    assert (general.requests, len(list(machine.cache.glob("environments/*")))) == ([], 1)


def test_a_profile_can_set_aside_an_extras_outdated_bound(machine, general):
    machine.packages["always_fit"] = ["numbers"]
    general.publish("toy", "1.0.0", requires=["numbers"])
    general.publish("numbers", "2.0")
    general.publish("addon", "1.0", requires=["numbers<2"])
    assert machine.install("latest", "addon") == ["addon 1.0", "numbers 2.0", "toy 1.0.0"]


def test_an_index_without_a_name_is_refused(monkeypatch):
    monkeypatch.setenv("REPROBOT_INDEXES", "http://127.0.0.1/simple")
    with pytest.raises(InputError, match=r"REPROBOT_INDEXES.*NAME=URL"):
        load_settings(ReproSettings)


def test_an_index_without_dates_gives_an_extra_of_the_releases_time(machine, general, special):
    machine.packages |= cpu_index(special)
    for version, day in (("1.0.0", "2024-01-01"), ("2.0.0", "2025-01-01")):
        for name in ("toy", "vision"):
            general.publish(name, version, day=day)
            special.publish(name, f"{version}+cpu")
    assert machine.install("1.0.0", "vision") == ["toy 1.0.0+cpu", "vision 1.0.0+cpu"]


def test_an_index_may_forbid_what_it_lacks(machine, general, special):
    machine.packages |= cpu_index(special)
    special.publish("toy", "1.0.0+cpu")
    special.missing = 403
    assert machine.install("latest") == ["toy 1.0.0+cpu"]


@pytest.mark.parametrize(
    ("spared", "version"),
    [("127.0.0.0/8", "1.0.0"), ("fd00::/8, 127.0.0.1", "1.0.0"), ("10.0.0.0/8,::1,.0.1x", "2.0.0")],
)
def test_no_proxy_is_read_as_uv_reads_it(machine, general, special, monkeypatch, spared, version):
    general.publish("toy", "1.0.0")
    special.publish("toy", "2.0.0")
    monkeypatch.setenv("HTTP_PROXY", special.url.removesuffix("/simple"))
    monkeypatch.setenv("NO_PROXY", spared)
    assert machine.install("latest") == [f"toy {version}"]


def test_a_socks_proxy_is_spoken_to(machine, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as proxy, ThreadPoolExecutor() as threads:
        monkeypatch.setenv("ALL_PROXY", f"socks5h://127.0.0.1:{proxy.getsockname()[1]}")
        found = threads.submit(machine.index().find, "latest")
        proxy.settimeout(20)
        with proxy.accept()[0] as caller:
            assert caller.recv(3)[0] == 5  # the version of SOCKS
            caller.sendall(b"\x05\xff")  # which refuses it
        assert isinstance(found.exception(), Outage)


def test_uvs_config_is_found_among_the_systems_folders(machine, general, special, monkeypatch, tmp_path):
    special.publish("toy", "2.0.0")
    (tmp_path / "system/uv").mkdir(parents=True)
    (tmp_path / "system/uv/uv.toml").write_text(f"index-url = '{special.url}'")
    monkeypatch.setenv("XDG_CONFIG_DIRS", f"{tmp_path}/absent:{tmp_path}/system")
    monkeypatch.setenv("XDG_CONFIG_HOME", f"{tmp_path}/absent")
    monkeypatch.delenv("UV_DEFAULT_INDEX")
    monkeypatch.delenv("UV_NO_CONFIG")
    assert general_indexes(machine.uv.settings) == [special.url]
    assert machine.install("latest") == ["toy 2.0.0"]


def test_certificates_that_were_named_for_pip_are_trusted(machine, monkeypatch, tmp_path):
    def openssl(name, *words):
        new = f"req -x509 -nodes -newkey rsa:2048 -subj /CN={name} -keyout {name}.key -out {name}.pem"
        subprocess.run(["openssl", *new.split(), *words], cwd=tmp_path, check=True, capture_output=True)

    openssl("ca")
    openssl(
        "index",
        *[
            "-CA",
            "ca.pem",
            "-CAkey",
            "ca.key",
            "-addext",
            "subjectAltName=IP:127.0.0.1",
            "-addext",
            "basicConstraints=CA:FALSE",
        ],
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "index.pem", tmp_path / "index.key")
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "ca.pem"))
    with ToyIndex(tmp_path / "private", context) as index:
        index.publish("toy", "3.0.0")
        machine.settings["index_url"] = index.url
        assert machine.install("latest") == ["toy 3.0.0"]
