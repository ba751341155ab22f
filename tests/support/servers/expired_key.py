"""A provider registry whose one provider was signed with a key that has since expired."""

import hashlib
import shutil
import subprocess

from tests.support.servers.archives import provider_archive
from tests.support.servers.proxy import Response, Site, json_response

ARCHIVE = "terraform-provider-old_1.0.0.zip"
LONG_AGO = "20200101T000000!"


class ExpiredKey(Site):
    hosts = ("providers.example.com",)

    @staticmethod
    def missing():
        return [] if shutil.which("gpg") else ["gpg"]

    def __enter__(self):
        archive = provider_archive("old")
        self.digest = hashlib.sha256(archive).hexdigest()
        sums = f"{self.digest}  {ARCHIVE}\n".encode()
        self.folder.chmod(0o700)
        self.gpg("--passphrase", "", "--quick-generate-key", "Example <old@example.com>", "rsa2048", "sign", "1y")
        self.files = {
            "/archive": archive,
            "/sums": sums,
            "/signature": self.gpg("--detach-sign", stdin=sums),
        }
        self.key = self.gpg("--armor", "--export").decode()
        return self

    def __exit__(self, *_):
        subprocess.run(["gpgconf", "--homedir", self.folder, "--kill", "gpg-agent"], check=True)

    def gpg(self, *args, stdin=b""):
        command = ["gpg", "--homedir", self.folder, "--batch", "--faked-system-time", LONG_AGO, *args]
        return subprocess.run(command, input=stdin, capture_output=True, check=True).stdout

    def answer(self, request):
        if request.path == "/.well-known/terraform.json":
            return json_response({"providers.v1": "/v1/providers/"})
        if request.path.endswith("/versions"):
            return json_response({"versions": [{"version": "1.0.0", "protocols": ["5.0"]}]})
        if request.path in self.files:
            return Response(200, self.files[request.path])
        *_, system, architecture = request.path.split("/")
        package = {"protocols": ["5.0"], "os": system, "arch": architecture, "filename": ARCHIVE, "shasum": self.digest}
        links = {"download_url": "/archive", "shasums_url": "/sums", "shasums_signature_url": "/signature"}
        return json_response(package | links | {"signing_keys": {"gpg_public_keys": [{"ascii_armor": self.key}]}})
