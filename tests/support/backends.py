"""State backends on loopback."""

import base64
import json
import os
import select
import shutil
import socket
import subprocess
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

from tests.support import binaries


class HttpBackend:
    """A server for `backend "http"`. Use it in a `with`, and put `block()` in the project.

    `states` maps a name to its bytes. `requests` holds (method, name) for each request, in order.
    Set `slow` to leave requests unanswered, or `password` to refuse those that lack it.
    """

    def __init__(self):
        self.states = {}
        self.held = {}  # the lock on each state that has one
        self.requests = []
        self.slow = False  # True for every request, or how many of the next ones
        self.password = None
        self.abandoned = threading.Event()  # set when a client stops waiting for a slow answer
        self._closing = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.backend = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()

    def block(self, name="state"):
        address = f"{self.url}/{name}"
        return f"""terraform {{
  backend "http" {{
    address        = "{address}"
    lock_address   = "{address}"
    unlock_address = "{address}"
  }}
}}
"""

    def state(self, name="state"):
        return json.loads(self.states[name])

    def count(self, *methods):
        return sum(method in methods for method, _ in self.requests)

    @property
    def reads(self):
        return self.count("GET")

    @property
    def writes(self):
        return self.count("POST", "PUT", "DELETE")

    @property
    def locks(self):
        return self.count("LOCK")

    def answer(self, method, name, body, authorization, connection):
        self.requests.append((method, name))
        if self.slow:
            if self.slow is not True:
                self.slow -= 1
            while not self._closing.wait(0.05):
                if select.select([connection], [], [], 0)[0]:
                    self.abandoned.set()
                    break
            return 503, b""
        if self.password is not None and _password(authorization) != self.password:
            return 401, b""
        if method == "GET":
            return (200, self.states[name]) if name in self.states else (404, b"")
        if method == "LOCK" and name in self.held:
            return 423, self.held[name]
        if method == "LOCK":
            self.held[name] = body
        elif method == "UNLOCK":
            self.held.pop(name, None)
        elif method == "DELETE":
            self.states.pop(name, None)
        else:
            self.states[name] = body
        return 200, b""


def _password(authorization):
    return base64.b64decode(authorization.removeprefix("Basic ")).decode().partition(":")[2]


class _Handler(BaseHTTPRequestHandler):
    def respond(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        name = urlsplit(self.path).path.strip("/")
        authorization = self.headers.get("Authorization", "")
        status, content = self.server.backend.answer(self.command, name, body, authorization, self.connection)
        try:
            self.send_response(status)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)
        except ConnectionError:
            pass  # the client gave up waiting

    do_GET = do_POST = do_PUT = do_DELETE = do_LOCK = do_UNLOCK = respond

    def log_message(self, *_):
        pass


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        _, port = probe.getsockname()
    return port


class PgBackend:
    """A PostgreSQL server for `backend "pg"`, which has workspaces. Use it in a `with`."""

    def __enter__(self):
        self._folder = Path(tempfile.mkdtemp(prefix="tfwrap-pg-"))  # a test's own folder is closed to other users
        # It refuses to run as root.
        self._user = {"user": "nobody", "extra_groups": []} if os.geteuid() == 0 else {}
        if self._user:
            shutil.chown(self._folder, "nobody")
        self.port = free_port()
        self._run("initdb", "--username=test", "--auth=trust", "--no-sync", "--no-locale")
        settings = f"-c listen_addresses=127.0.0.1 -c port={self.port} -c unix_socket_directories= -c fsync=off"
        self._run("pg_ctl", "start", "--wait", "--timeout=300", f"--log={self._folder}/log", f"--options={settings}")
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self._folder)

    def stop(self):
        if (self._folder / "data/postmaster.pid").exists():
            self._run("pg_ctl", "stop", "--mode=immediate")

    def _run(self, program, *args):
        environ = {"PGDATA": str(self._folder / "data"), "PATH": os.defpath}
        command = [binaries.program(program), *args]
        subprocess.run(command, env=environ, cwd=self._folder, check=True, stdout=subprocess.DEVNULL, **self._user)

    def block(self):
        address = f"postgres://test@127.0.0.1:{self.port}/postgres?sslmode=disable"
        return f'terraform {{\n  backend "pg" {{\n    conn_str = "{address}"\n  }}\n}}\n'
