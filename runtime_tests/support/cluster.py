"""Workers inside the test's own process, on the sandbox's loopback."""

from __future__ import annotations

import socket
from contextlib import ExitStack
from typing import Any

import tensorflow as tf


def new_cluster(**tasks: int) -> Any:
    """So many tasks of each job, at ports that are free."""
    with ExitStack() as held:

        def address() -> str:
            listener = held.enter_context(socket.socket())
            listener.bind(("127.0.0.1", 0))
            return f"localhost:{listener.getsockname()[1]}"

        return tf.train.ClusterSpec({job: [address() for _ in range(count)] for job, count in tasks.items()})


def worker_device(task: int) -> str:
    return f"/job:worker/replica:0/task:{task}/device:CPU:0"


_servers: list[Any] = []  # a server that has started cannot be stopped


def connect_to_workers(count: int) -> None:
    """For the Python API, before its first op."""
    cluster = new_cluster(worker=count)
    _servers.extend(tf.distribute.Server(cluster, "worker", task, "grpc") for task in range(count))
    tf.config.experimental_connect_to_cluster(cluster, make_master_device_default=False)
