"""A release server on the loopback address, signed with a test key."""

import hashlib
import io
import json
import os
import shutil
import threading
import zipfile
from contextlib import suppress
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from pysequoia import SignatureMode, Tsk, sign

from tests.support import binaries
from tfwrap.base.tools import BY_NAME, OPENTOFU
from tfwrap.binaries.store import host_platform

PLATFORM = host_platform()
KEY = Tsk.generate("tfwrap tests <tests@example.com>")
PUBLIC_KEY = str(KEY.extract_certificate())


def signed(data, key=KEY):
    return sign(key.signer(), data, mode=SignatureMode.DETACHED, armor=False)


def stand_in(version, title="Terraform"):
    """For a release that has no binary to be had, and for seeing exactly what reaches the binary."""
    return f'#!/bin/sh\necho "{title} v{version}"\nfor each in "$@"; do printf "%s\\n" "$each"; done\n'.encode()


def zipped(entries):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in entries.items():
            archive.writestr(name, content)
    return buffer.getvalue()


@cache
def real_archive(release):
    """Made once and kept, since zipping a real binary takes seconds."""
    binary = binaries.real(release)
    path = binaries.TOOLS / "archives" / f"{release}.zip"
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        draft = path.with_suffix(f".{os.getpid()}")
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.write(binary, binary.name)
        draft.replace(path)
    return path


@cache
def _checksum(content):
    return hashlib.sha256(content.read_bytes() if isinstance(content, Path) else content).hexdigest()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.path, dict(self.headers)))
        answer = self.server.files.get(self.path.partition("?")[0])
        with suppress(ConnectionError):
            answer(self) if callable(answer) else self.reply(404 if answer is None else 200, answer or b"")

    do_POST = do_GET

    def do_CONNECT(self):
        self.server.requests.append((self.path, dict(self.headers)))
        self.reply(403)

    def reply(self, status, content=b"", **headers):
        self.send_response(status)
        size = content.stat().st_size if isinstance(content, Path) else len(content)
        for name, value in ({"Content_Length": size} | headers).items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        with content.open("rb") if isinstance(content, Path) else io.BytesIO(content) as source:
            shutil.copyfileobj(source, self.wfile, 2**20)

    def log_message(self, *_):
        pass


class Mirror(ThreadingHTTPServer):
    """`files` maps a path to bytes, a file, or a function that is given the request."""

    request_queue_size = 128

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.files = {}
        self.requests = []
        self._listed = {}
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def add_real(self, *releases):
        for release in releases:
            self.add(release, archives={f"{PLATFORM}.zip": real_archive(release)})

    def add_stand_ins(self, *releases):
        for release in releases:
            self.add(release)

    def add(self, release, archives=None, key=KEY):
        """`release` is "1.9.8" or "tofu 1.9.1". Gives the paths of its checksums, signature and first archive."""
        name, _, version = release.rpartition(" ")
        tool = BY_NAME[name or "terraform"]
        if archives is None:
            content = zipped({tool.command: stand_in(version, tool.title), "LICENSE.txt": b"text"})
            archives = {f"{platform}.zip": content for platform in (PLATFORM, "freebsd_arm", "darwin_amd64")}
        stem = f"/{tool.command}/{version}/{tool.command}_{version}"
        named = {f"{stem}_{ending}": content for ending, content in archives.items()}
        sums = "".join(f"{_checksum(data)}  {os.path.basename(path)}\n" for path, data in named.items()).encode()
        signature = f"{stem}_SHA256SUMS{tool.signatures[-1]}"
        self.files |= named | {f"{stem}_SHA256SUMS": sums, signature: signed(sums, key)}
        versions = self._listed.setdefault(tool, [])
        versions.append(version)
        # As in a copied index, the URLs are the origin's.
        entries = {v: {"version": v, "builds": [{"url": f"https://origin.invalid/{v}.zip"}]} for v in versions}
        index = [{"id": v, "files": []} for v in versions] if tool is OPENTOFU else entries
        self.files[f"/{tool.command}/{os.path.basename(tool.index_url)}"] = json.dumps({"versions": index}).encode()
        return f"{stem}_SHA256SUMS", signature, next(iter(named))

    def count(self, ending):
        return sum(path.endswith(ending) for path, _ in self.requests)
