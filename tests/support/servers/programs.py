"""A server that is a real program. It takes seconds to start, so one copy serves every run."""

import atexit
import http.client
import os
import re
import subprocess
import tempfile
import threading
import time
from contextlib import closing
from pathlib import Path

from tests.support.servers.proxy import Response

ONE_HOP = ("connection", "transfer-encoding", "expect", "keep-alive")


def end_to_end(headers):
    return {name: value for name, value in headers if name.lower() not in ONE_HOP}


def exchange(connection, method, target, headers, body):
    with closing(connection):
        connection.request(method, target, body, headers)
        answer = connection.getresponse()
        return Response(answer.status, answer.read(), end_to_end(answer.getheaders()))


def not_installed(paths_by_name):
    return [name for name, path in paths_by_name.items() if not path.exists()]


class Program:
    """`arguments` must make it listen on a free port of 127.0.0.1, and print its address."""

    def __init__(self, path, *arguments):
        self.path = path
        self._arguments = arguments
        self._port = None
        self._starting = threading.Lock()

    def ask(self, method, target, headers, body=b""):
        connection = http.client.HTTPConnection(self.url.removeprefix("http://"), timeout=300)
        return exchange(connection, method, target, headers, body)

    @property
    def url(self):
        with self._starting:
            self._port = self._port or self._start()
        return f"http://127.0.0.1:{self._port}"

    def _start(self):
        home = tempfile.TemporaryDirectory()
        atexit.register(home.cleanup)
        log = Path(home.name, "log")
        env = {"PATH": os.environ["PATH"], "HOME": home.name, "AWS_EC2_METADATA_DISABLED": "true"}
        with log.open("w") as output:
            command = [self.path, *self._arguments]
            process = subprocess.Popen(command, cwd=home.name, env=env, stdout=output, stderr=output)
        atexit.register(process.kill)
        while process.poll() is None:
            listening = re.search(r"http://127\.0\.0\.1:([1-9]\d*)\s", log.read_text())
            if listening:
                return int(listening.group(1))
            time.sleep(0.1)
        raise RuntimeError(f"{self.path.name} did not start: {log.read_text()}")
