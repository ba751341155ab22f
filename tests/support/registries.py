"""Where modules and providers are published: a registry, a network mirror and git repositories, all on loopback."""

import base64
import hashlib
import io
import json
import os
import shlex
import ssl
import subprocess
import zipfile
from pathlib import Path

import trustme

from tests.support import binaries, provider_builds
from tests.support.files import write_files
from tests.support.mirror import KEY, PLATFORM, PUBLIC_KEY, Mirror, signed, zipped

HOSTS = ("registry.terraform.io", "registry.opentofu.org", "registry.example.com")
TOKEN = "s3cr3t-t0ken"
PLATFORMS = (PLATFORM, "darwin_arm64", "windows_amd64")
_GIT_IDENTITY = {
    f"GIT_{role}_{field}": value
    for role in ("AUTHOR", "COMMITTER")
    for field, value in (("NAME", "example"), ("EMAIL", "example@example.com"))
}


def real_provider(name, version):
    """The program of a provider that scripts/get-tools installed."""
    return provider_builds.find(f"hashicorp/{name}", version) or binaries.missing(f"{name} {version}")


class Registry(Mirror):
    """Stands for each of HOSTS, over TLS. Its API needs TOKEN. It is also a network mirror of its providers."""

    def __init__(self, folder):
        authority = trustme.CA()
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        authority.issue_cert("127.0.0.1").configure_cert(context)
        super().__init__(context)
        self.tls = context
        self.folder = write_files(folder, {"ca.pem": authority.cert_pem.bytes()})
        self._modules = {}
        self._providers = {}

    def environment(self, providers="direct"):
        """The variables that lead a binary here. `providers` is direct, network_mirror or filesystem_mirror."""
        methods = {
            "direct": "direct {}",
            "network_mirror": f'network_mirror {{ url = "{self.url}/mirror/" }}',
            "filesystem_mirror": f'filesystem_mirror {{ path = "{self.folder}/mirror" }}',
        }
        services = f'"modules.v1" = "{self.url}/modules/", "providers.v1" = "{self.url}/providers/"'
        lines = ["disable_checkpoint = true", f"provider_installation {{\n  {methods[providers]}\n}}"]
        for host in HOSTS:
            lines.append(f'host "{host}" {{\n  services = {{ {services} }}\n}}')
            lines.append(f'credentials "{host}" {{\n  token = "{TOKEN}"\n}}')
        write_files(self.folder, {f"{providers}.tfrc": "\n".join(lines), "mirror/.keep": ""})
        certificate = str(self.folder / "ca.pem")
        return {
            "TF_CLI_CONFIG_FILE": str(self.folder / f"{providers}.tfrc"),
            "SSL_CERT_FILE": certificate,
            "GIT_SSL_CAINFO": certificate,
        }

    def add_module(self, name, version, files=None, *, location=None):
        """Publishes NAMESPACE/NAME/SYSTEM as these files, or as the source address `location`."""
        location = location or self.add_archive(f"{name}/{version}.zip", files)
        versions = self._modules.setdefault(name, {})
        versions[version] = {"version": version}
        self._serve_privately(f"/modules/{name}/versions", {"modules": [{"versions": list(versions.values())}]})
        self.files[f"/modules/{name}/{version}/download"] = _needing(
            f"Bearer {TOKEN}", lambda request: request.reply(204, X_Terraform_Get=location)
        )

    def add_archive(self, name, files, *, login=None):
        """Returns its URL. `login` is the USER:PASSWORD that it needs."""
        content = zipped(files)
        self.files[f"/archives/{name}"] = _needing_login(login, lambda request: request.reply(200, content))
        return f"{self.url}/archives/{name}"

    def add_repository(self, name, repository, *, login=None):
        """Serves a Repository as it is now, by git's plain HTTP protocol. Returns its URL."""
        repository.git("update-server-info")
        for path in (repository.path / ".git").rglob("*"):
            address = f"/git/{name}/{path.relative_to(repository.path / '.git')}"
            if path.is_file():
                self.files[address] = _needing_login(login, lambda request, path=path: request.reply(200, path))
        return f"{self.url}/git/{name}"

    def add_provider(self, name, version, program, platforms=PLATFORMS, *, whole=False):
        """Publishes NAMESPACE/TYPE. Unless `whole`, its package is only a script that runs `program`."""
        stem = f"terraform-provider-{name.partition('/')[2]}"
        packages = {}
        for platform in platforms:
            script = f'#!/bin/sh\n# {version} {platform}\nexec {shlex.quote(str(program))} "$@"\n'
            content = program.read_bytes() if whole and platform == PLATFORM else script
            packages[platform] = (f"{stem}_{version}_{platform}.zip", _zipped_program(f"{stem}_v{version}", content))
        self._providers.setdefault(name, {})[version] = platforms
        self._add_to_registry(name, version, packages)
        self._add_to_mirrors(name, version, packages)

    def downloads(self, name):
        """The versions of a provider whose package for this platform was fetched, in order."""
        files = [os.path.basename(path) for path, _ in self.requests if path.startswith(f"/packages/{name}/")]
        return [file.split("_")[1] for file in files if file.endswith(f"{PLATFORM}.zip")]

    def _add_to_registry(self, name, version, packages):
        folder = f"/packages/{name}/{version}"
        sums = "".join(f"{_sha256(content)}  {file}\n" for file, content in packages.values()).encode()
        self.files |= {f"{folder}/SHA256SUMS": sums, f"{folder}/SHA256SUMS.sig": signed(sums)}
        key = {"key_id": KEY.extract_certificate().fingerprint[-16:].upper(), "ascii_armor": PUBLIC_KEY}
        for platform, (file, content) in packages.items():
            self.files[f"{folder}/{file}"] = content
            package = _platform(platform) | {
                "protocols": ["5.0"],
                "filename": file,
                "download_url": f"{self.url}{folder}/{file}",
                "shasum": _sha256(content),
                "shasums_url": f"{self.url}{folder}/SHA256SUMS",
                "shasums_signature_url": f"{self.url}{folder}/SHA256SUMS.sig",
                "signing_keys": {"gpg_public_keys": [key]},
            }
            self._serve_privately(f"/providers/{name}/{version}/download/{platform.replace('_', '/')}", package)
        versions = [
            {"version": each, "protocols": ["5.0"], "platforms": list(map(_platform, platforms))}
            for each, platforms in self._providers[name].items()
        ]
        self._serve_privately(f"/providers/{name}/versions", {"versions": versions})

    def _add_to_mirrors(self, name, version, packages):
        index = {"versions": {each: {} for each in self._providers[name]}}
        archives = {
            platform: {"url": f"{self.url}/packages/{name}/{version}/{file}"}
            for platform, (file, _) in packages.items()
        }
        for host in HOSTS:
            self.files[f"/mirror/{host}/{name}/index.json"] = _json(index)
            self.files[f"/mirror/{host}/{name}/{version}.json"] = _json({"archives": archives})
            write_files(self.folder / "mirror" / host / name, dict(packages.values()))

    def _serve_privately(self, path, document):
        self.files[path] = _needing(f"Bearer {TOKEN}", _json(document))


class Repository:
    """A git repository on this disk. `source` is its module address."""

    def __init__(self, path):
        self.path = Path(path)
        self.path.mkdir(parents=True, exist_ok=True)
        self.source = f"git::file://{self.path}"
        self.git("init", "-q", "-b", "main")

    def git(self, *args):
        environment = _GIT_IDENTITY | {"PATH": os.defpath, "GIT_CONFIG_NOSYSTEM": "1"}
        done = subprocess.run(["git", *args], cwd=self.path, env=environment, check=True, capture_output=True)
        return done.stdout.decode().strip()

    def commit(self, files, tag=None):
        """Returns the commit's id. A tag that exists is moved."""
        write_files(self.path, files)
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", tag or "change")
        if tag:
            self.git("tag", "-f", tag)
        return self.git("rev-parse", "HEAD")


def _json(document):
    content = json.dumps(document).encode()
    return lambda request: request.reply(200, content, Content_Type="application/json")


def _needing(authorization, answer):
    def guarded(request):
        if request.headers.get("Authorization") == authorization:
            answer(request)
        else:
            request.reply(401, WWW_Authenticate='Basic realm="modules"')

    return guarded


def _needing_login(login, answer):
    return _needing(f"Basic {base64.b64encode(login.encode()).decode()}", answer) if login else answer


def _platform(name):
    return dict(zip(("os", "arch"), name.split("_"), strict=True))


def _sha256(content):
    return hashlib.sha256(content).hexdigest()


def _zipped_program(name, content):
    entry = zipfile.ZipInfo(name)
    entry.external_attr = 0o100755 << 16
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(entry, content, zipfile.ZIP_DEFLATED, compresslevel=1)
    return buffer.getvalue()
