"""What compose.yml gives its workers."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from bot.jobs.context import JobSettings
from bot.settings import ReproSettings, Settings
from tests.repro.toy_index import ToyIndex

ROOT = Path(__file__).parents[1]
SERVICES = yaml.safe_load((ROOT / "compose.yml").read_text())["services"]
OF_A_WORKER = {
    "runtimes",
    "allowed_libraries",
    "runs_at_once",
    "retry_seconds",
    "worker_timeout",
    "drain_seconds",
}


@pytest.mark.parametrize("name", ["cpu-worker", "gpu-worker"])
def test_a_worker_gets_every_setting_of_a_run_and_none_of_the_apps(name):
    """A name with no value is taken from .env, and is left unset where that lacks it."""
    variables = SERVICES[name]["environment"]
    ours = {
        key.removeprefix("REPROBOT_").lower(): value
        for key, value in variables.items()
        if key.startswith("REPROBOT_")
    }
    assert ours.pop("database_url").startswith("postgresql://") and "env_file" not in SERVICES[name]
    assert ours == dict.fromkeys({*ReproSettings.model_fields, *OF_A_WORKER})
    assert {*Settings.model_fields, *JobSettings.model_fields} >= OF_A_WORKER


def test_the_gpu_worker_has_its_cache_and_a_second_proc_in_the_images_closed_folder():
    assert SERVICES["gpu-worker"]["volumes"] == [
        *SERVICES["cpu-worker"]["volumes"],
        "/proc:/unreachable/proc",
    ]
    assert "install -d -m 700 /unreachable /unreachable/proc" in (ROOT / "Dockerfile").read_text()


def test_the_health_check_passes_by_a_proxy(tmp_path):
    [command] = re.findall(r"HEALTHCHECK .*\n +CMD (.*)", (ROOT / "Dockerfile").read_text())
    with ToyIndex(tmp_path / "service") as service, ToyIndex(tmp_path / "proxy") as proxy:
        proxy.down = True
        source = json.loads(command)[-1].replace("http://127.0.0.1:8000/healthz", f"{service.url}/")
        subprocess.run([sys.executable, "-c", source], env={"http_proxy": proxy.url}, check=True)
