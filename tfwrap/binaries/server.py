"""A release server or a mirror of one: its list of releases, and each release's signed checksums."""

import hashlib
import io
import json
import os
import re
from contextlib import suppress
from typing import TYPE_CHECKING, BinaryIO, NamedTuple, cast

from tfwrap.base.errors import NotFound, TfwrapError, Unreachable
from tfwrap.base.files import replace_file
from tfwrap.base.settings import Settings, is_local
from tfwrap.base.text import without_credentials
from tfwrap.base.tools import OPENTOFU, Tool
from tfwrap.base.versions import Version, parse_version
from tfwrap.base.world import World
from tfwrap.binaries.http import Fetcher, Progress, local_path

if TYPE_CHECKING:
    from tfwrap.binaries.signatures import Keyring

MAX_ARCHIVE_BYTES = 512 * 2**20
KEY_FILE = "signing-key.asc"  # in a mirror, beside the list
_MAX_LIST_BYTES = 64 * 2**20
# Under TOFUENV_REMOTE. The last is where tenv looks.
_OPENTOFU_LISTS = ("api.json", "download/", "opentofu/opentofu/releases/download/")
_LINK = re.compile(r"""href\s*=\s*["']?(?:[^"'\s>]*[/_])?(v?\d+\.\d+\.\d+(?:-[\w.]+)?)/?["'\s>]""", re.I)


class PublishedRelease(NamedTuple):
    """A release whose checksums have been verified."""

    version: Version
    folder: str
    checksums: dict[str, str]  # of its archives, by name
    documents: dict[str, bytes]  # the checksum file and its signature, by name
    key: bytes | None


class Server:
    def __init__(self, world: World, tool: Tool, settings: Settings) -> None:
        self.world = world
        self.tool = tool
        self.settings = settings
        self.fetcher = Fetcher(settings)
        self.mirror = settings.mirror.rstrip("/")
        world.repeatable = False

    def versions(self) -> set[Version]:
        problems = []
        for url in self._list_urls():
            try:
                found = set(filter(None, map(parse_version, self._names_at(url))))
            except NotFound as error:
                problems.append(str(error))
                continue
            if found:
                return found
            problems.append(f"{without_credentials(url)} is not a list of releases; is it a login page?")
        raise Unreachable(problems[0])

    def _list_urls(self) -> list[str]:
        if not self.mirror:
            return [self.tool.index_url]
        own = f"{self.mirror}/{self.tool.command}"
        urls = [f"{own}/{os.path.basename(self.tool.index_url)}", f"{own}/"]
        if self.tool is OPENTOFU:
            urls += [f"{self.mirror}/{path}" for path in _OPENTOFU_LISTS]
            urls.append(self.mirror)
        return urls

    def _names_at(self, url: str) -> list[str]:
        if url == self.mirror:
            # tofuenv expects GitHub's answer here. Anything else at the top may well be a list of Terraform's releases.
            return _github_names(self.fetcher.get(url, _MAX_LIST_BYTES))
        if is_local(url) and os.path.isdir(local_path(url)):
            return os.listdir(local_path(url))
        return _names(self.fetcher.get(url, _MAX_LIST_BYTES))

    def release(self, version: Version) -> PublishedRelease:
        name = f"{self.tool.command}_{version}_SHA256SUMS"
        missing = []
        for folder in self._release_folders(version):
            try:
                sums = self.fetcher.get(f"{folder}/{name}")
            except NotFound as error:
                missing.append(error)
            else:
                return self._verified(version, folder, name, sums)
        raise NotFound(f"{self.tool.title} {version} is not there ({missing[0]}); see `tfwrap list --remote`")

    def _release_folders(self, version: Version) -> list[str]:
        if not self.mirror:
            return [self.tool.folder_url.format(version=version)]
        layouts = [f"{self.tool.command}/{version}"]
        if self.tool is OPENTOFU:  # where tofuenv and tenv look under TOFUENV_REMOTE
            layouts += [f"download/v{version}", f"opentofu/opentofu/releases/download/v{version}"]
        return [f"{self.mirror}/{layout}" for layout in layouts]

    def _verified(self, version: Version, folder: str, name: str, sums: bytes) -> PublishedRelease:
        from tfwrap.binaries.signatures import Keyring

        keyring = Keyring(self.world, self.tool, self.settings.signing_key)
        signatures = {}
        good = None
        for signature_name in (name + suffix for suffix in self.tool.signatures):
            with suppress(NotFound):
                signatures[signature_name] = self.fetcher.get(f"{folder}/{signature_name}")
                if keyring.verifies(sums, signatures[signature_name]):
                    good = signature_name
                    break
        if not signatures:
            raise self._unsigned(version, name)
        good = good or self._good_with_a_renewed_key(keyring, sums, signatures)
        if good is None:
            raise TfwrapError(
                f"{next(iter(signatures))} is not a trusted signature of {name}: the file was changed, or signed with "
                "another key. To trust a key of your own, name it in TFWRAP_SIGNING_KEY"
            )
        checksums = self._archives_in(sums, version)
        if not checksums:
            raise TfwrapError(f"{name} is signed, but lists no archive of {self.tool.title} {version}")
        return PublishedRelease(version, folder, checksums, {name: sums, good: signatures[good]}, keyring.vendor_key)

    def _unsigned(self, version: Version, name: str) -> TfwrapError:
        if self.tool is OPENTOFU and version.core == (1, 6, 0) and version.pre:
            return TfwrapError(
                "OpenTofu published no OpenPGP signature for the prereleases of 1.6.0, so they cannot be verified. "
                "Use 1.6.0 or later, or take in a binary that you trust with `tfwrap add`"
            )
        return TfwrapError(f"{name}{self.tool.signatures[-1]} is missing, so {name} cannot be verified")

    def _good_with_a_renewed_key(self, keyring: "Keyring", sums: bytes, signatures: dict[str, bytes]) -> str | None:
        """Check again with the key that the mirror or the vendor has now, as it may have been renewed."""
        from tfwrap.binaries.signatures import stored_key

        url = f"{self.mirror}/{self.tool.command}/{KEY_FILE}" if self.mirror else self.tool.key_url
        try:
            keyring.offer(self.fetcher.get(url))
        except Unreachable:
            return None
        for signature_name, signature in signatures.items():
            if keyring.verifies(sums, signature):
                if self.world.writable_home and keyring.vendor_key:
                    replace_file(stored_key(self.world.writable_home, self.tool), keyring.vendor_key)
                return signature_name
        return None

    def _archives_in(self, sums: bytes, version: Version) -> dict[str, str]:
        """Return each archive's checksum. Its name must hold the version, so another release's sums cannot pass."""
        archive = rf"{self.tool.command}_{re.escape(str(version))}_[a-z]+_[a-z0-9]+\.(?:zip|tar\.gz)"
        rows = re.findall(rf"^\s*([0-9a-f]{{64}})\s+\*?({archive})\s*$", sums.decode(errors="replace"), re.M)
        return {file: checksum for checksum, file in rows}

    def save_archive(self, release: PublishedRelease, name: str, file: BinaryIO, progress: Progress) -> None:
        self.fetcher.save(f"{release.folder}/{name}", file, MAX_ARCHIVE_BYTES, progress)
        if sha256(file) != release.checksums[name]:
            raise TfwrapError(f"{name} does not match its signed checksum; the download was damaged or changed")
        file.seek(0)


def sha256(file: BinaryIO) -> str:
    file.seek(0)
    return hashlib.file_digest(cast(io.BufferedReader, file), "sha256").hexdigest()


def _names(data: bytes) -> list[str]:
    """Return the release numbers in HashiCorp's index.json, OpenTofu's api.json, or a web server's listing."""
    match _parsed(data):
        case {"versions": dict(by_version)}:
            return list(by_version)
        case {"versions": list(entries)}:
            return [str(entry.get("id")) for entry in entries if isinstance(entry, dict)]
    return _LINK.findall(data.decode(errors="replace"))


def _github_names(data: bytes) -> list[str]:
    entries = _parsed(data)
    if not isinstance(entries, list):
        return []
    return [str(entry.get("name")) for entry in entries if isinstance(entry, dict)]


def _parsed(data: bytes) -> object:
    try:
        return json.loads(data.decode("utf-8-sig", errors="replace"))
    except (ValueError, RecursionError):
        return None
