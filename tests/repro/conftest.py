import pytest

from bot.repro.lab import Lab, ReproOptions
from bot.settings import ReproSettings
from tests.repro import toy


@pytest.fixture(scope="session")
def wheels(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheels")
    toy.publish(folder)
    return folder


@pytest.fixture(scope="session")
def toy_settings(wheels):
    return ReproSettings(
        _env_file=None,
        wheel_folder=wheels,
        index_url=None,
        sandbox_memory_mb=300,
        sandbox_processes=40,
        sandbox_disk_mb=16,
    )


@pytest.fixture(scope="session")
def toy_lab(tmp_path_factory, toy_settings):
    with Lab(tmp_path_factory.mktemp("cache"), toy_settings) as lab:
        yield lab


@pytest.fixture
def judge(toy_lab):
    """Runs a script as a report of the toy's first release. Keywords go to the report, or else the options."""

    def judge(source, says="It segfaults.", *, on="1.4.0", log="", version=None, **options):
        options = ReproOptions(versions=tuple(on.split()), **options)
        report = toy.report(source, says, log=log, version=version or next(iter(on.split()), None))
        return toy_lab.reproduce(report, toy.PROFILE, options)

    return judge
