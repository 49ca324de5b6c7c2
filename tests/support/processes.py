"""`reprobot serve` and `reprobot worker` as real processes."""

import hmac
import json
import os
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager

import httpx
import psutil

from tests.support.forked import Forked

SECRET = "It's a Secret to Everybody"
API_TOKEN = "the-api-token-of-the-tests"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_for(condition, seconds=60, explain=lambda: ""):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"waited {seconds} s in vain\n{explain()}"
        time.sleep(0.1)
    return result


def signed(body, event, guid, secret=SECRET):
    return {
        "Content-Type": "application/json",
        "X-GitHub-Event": event,
        "X-GitHub-Delivery": guid,
        "X-Hub-Signature-256": "sha256=" + hmac.new(secret.encode(), body, "sha256").hexdigest(),
    }


@contextmanager
def running(*processes):
    """Starts them side by side."""
    with ExitStack() as stack:
        for process in processes:
            process.spawn()
            stack.push(process)
        for process in processes:
            process.wait_until_up()
        yield


class Process:
    """`settings` are REPROBOT_ variables, in lower case and without the prefix. For the rest, see `Forked`."""

    def __init__(self, home, *arguments, forked=False, lead=None, **settings):
        self._forked, self._lead = forked, lead
        self.home, self._arguments = home, [str(argument) for argument in arguments]
        self._environment = os.environ | {
            f"REPROBOT_{name.upper()}": str(value) for name, value in (settings | {"home": home}).items()
        }
        home.mkdir(parents=True, exist_ok=True)
        self._log_path = home / f"{arguments[0]}-{id(self)}.log"

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, failure, *_):
        self.kill()
        if failure:
            print(self.log[-6000:])

    @property
    def log(self):
        return self._log_path.read_text()

    def spawn(self):
        with self._log_path.open("a") as log:
            self._log_start = len(self.log)
            if self._forked:
                self.process = Forked(
                    self._arguments, self._environment, self.home, self._log_path, self._lead
                )
            else:
                command = [sys.executable, "-m", "bot", *self._arguments]
                self.process = subprocess.Popen(
                    command, env=self._environment, cwd=self.home, stdout=log, stderr=log
                )

    def start(self):
        self.spawn()
        self.wait_until_up()

    def wait_until_up(self):
        wait_for(lambda: self.process.poll() is not None or self._is_up(), 120, lambda: self.log)
        assert self.process.poll() is None, self.log

    def _is_up(self):
        return "worker started" in self.log[self._log_start :]

    @contextmanager
    def full_disk(self):
        """Every write of this process to a file fails meanwhile."""
        process = psutil.Process(self.process.pid)
        usual = process.rlimit(psutil.RLIMIT_FSIZE)
        process.rlimit(psutil.RLIMIT_FSIZE, (1, usual[1]))
        yield
        process.rlimit(psutil.RLIMIT_FSIZE, usual)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def terminate(self):
        self.process.terminate()
        return self.process.wait(90)


class Service(Process):
    def __init__(self, home, *arguments, port=None, **settings):
        port = port or free_port()
        self.url = f"http://127.0.0.1:{port}"
        self.http = httpx.Client(base_url=self.url, timeout=30, trust_env=False)
        usual = {"webhook_secret": SECRET, "api_token": API_TOKEN}
        super().__init__(home, "serve", "--port", port, *arguments, **usual | settings)

    def _is_up(self):
        try:
            return self.http.get("/healthz").is_success
        except httpx.TransportError:
            return False

    def post(self, delivery):
        body = json.dumps(delivery.payload).encode()
        return self.http.post("/webhook", content=body, headers=signed(body, delivery.event, delivery.guid))

    def deliver(self, deliveries):
        for delivery in deliveries:
            assert self.post(delivery).status_code == 202

    def get(self, path):
        return self.http.get(path, headers={"Authorization": f"Bearer {API_TOKEN}"})

    def result(self, full_name, number):
        answer = self.get(f"/api/issues/{full_name}/{number}")
        return answer.json() if answer.is_success else None
