"""A release server or a mirror of one: its list of releases, and each release's signed checksums."""

import hashlib
import io
import json
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import BinaryIO, NamedTuple, cast

from tfwrap.base.errors import NotFound, TfwrapError, Unreachable
from tfwrap.base.files import replace_file
from tfwrap.base.settings import Settings, is_local
from tfwrap.base.text import without_credentials
from tfwrap.base.tools import OPENTOFU, Tool
from tfwrap.base.versions import Version, parse_version
from tfwrap.base.world import World
from tfwrap.binaries.http import Fetcher, Progress, local_path

MAX_ARCHIVE_BYTES = 512 * 2**20
KEY_FILE = "signing-key.asc"  # in a mirror, beside the list
_MAX_LIST_BYTES = 64 * 2**20
_LINK = re.compile(r"""href\s*=\s*["']?(?:[^"'\s>]*[/_])?(v?\d+\.\d+\.\d+(?:-[\w.]+)?)/?["'\s>]""", re.I)


class Release(NamedTuple):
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
        if not self.mirror:
            urls = [self.tool.index_url]
        else:
            own = f"{self.mirror}/{self.tool.command}"
            urls = [f"{own}/{os.path.basename(self.tool.index_url)}", f"{own}/"]
            urls += [f"{self.mirror}/{each}" for each in ("api.json", "download/") if self.tool is OPENTOFU]
        problems = []
        for url in urls:
            try:
                is_folder = is_local(url) and os.path.isdir(local_path(url))
                names = os.listdir(local_path(url)) if is_folder else _names(self.fetcher.get(url, _MAX_LIST_BYTES))
                if found := {version for name in names if (version := parse_version(str(name)))}:
                    return found
                problems.append(f"{without_credentials(url)} is not a list of releases; is it a login page?")
            except NotFound as error:
                problems.append(str(error))
        raise Unreachable(problems[0])

    def release(self, version: Version) -> Release:
        name = f"{self.tool.command}_{version}_SHA256SUMS"
        folders = [self.tool.folder_url.format(version=version)]
        if self.mirror:
            # The last two are where tofuenv and tenv look under TOFUENV_REMOTE.
            layouts = [f"download/v{version}", f"opentofu/opentofu/releases/download/v{version}"]
            layouts = [f"{self.tool.command}/{version}", *(layouts if self.tool is OPENTOFU else [])]
            folders = [f"{self.mirror}/{layout}" for layout in layouts]
        missing = []
        for folder in folders:
            try:
                sums = self.fetcher.get(f"{folder}/{name}")
            except NotFound as error:
                missing.append(error)
            else:
                return self._verified(version, folder, name, sums)
        raise NotFound(f"{self.tool.title} {version} is not there ({missing[0]}); see `tfwrap list --remote`")

    def _verified(self, version: Version, folder: str, name: str, sums: bytes) -> Release:
        from tfwrap.binaries.signatures import Keyring, stored_key

        keyring = Keyring(self.world, self.tool, self.settings.signing_key)
        signatures = {}
        good = None
        for suffix in self.tool.signatures:
            with suppress(NotFound):
                signatures[name + suffix] = self.fetcher.get(f"{folder}/{name}{suffix}")
                if keyring.verifies(sums, signatures[name + suffix]):
                    good = name + suffix
                    break
        if not signatures:
            raise TfwrapError(f"{name}{self.tool.signatures[-1]} is missing, so {name} cannot be verified")
        # The key may have been renewed since this tfwrap was built. A mirror's users may have no way out to the vendor.
        key_urls = [f"{self.mirror}/{self.tool.command}/{KEY_FILE}"] if self.mirror else []
        if not self.mirror or not (keyring.vendor_key or self.settings.signing_key):
            key_urls.append(self.tool.key_url)
        for url in key_urls:
            with suppress(Unreachable):
                if good is None:
                    keyring.offer(self.fetcher.get(url))
                    good = next((each for each, data in signatures.items() if keyring.verifies(sums, data)), None)
                    if good and self.world.writable_home and keyring.vendor_key:
                        replace_file(stored_key(self.world.writable_home, self.tool), keyring.vendor_key)
        if good is None:
            cause = (
                "was changed, or signed with another key"
                if keyring.vendor_key or self.settings.signing_key
                else (f"cannot be checked without the key at {self.tool.key_url}")
            )
            raise TfwrapError(
                f"{next(iter(signatures))} is not a trusted signature of {name}: the file {cause}. "
                "To trust a key of your own, name it in TFWRAP_SIGNING_KEY"
            )
        # The names hold the version, which is what stops another release's genuine checksums from passing.
        archive = rf"{self.tool.command}_{re.escape(str(version))}_[a-z]+_[a-z0-9]+\.(?:zip|tar\.gz)"
        rows = re.findall(rf"^\s*([0-9a-f]{{64}})\s+\*?({archive})\s*$", sums.decode(errors="replace"), re.M)
        if not rows:
            raise TfwrapError(f"{name} is signed, but lists no archive of {self.tool.title} {version}")
        checksums = {file: checksum for checksum, file in rows}
        return Release(version, folder, checksums, {name: sums, good: signatures[good]}, keyring.vendor_key)

    def save_archive(self, release: Release, name: str, file: BinaryIO, progress: Progress) -> None:
        self.fetcher.save(f"{release.folder}/{name}", file, MAX_ARCHIVE_BYTES, progress)
        if sha256(file) != release.checksums[name]:
            raise TfwrapError(f"{name} does not match its signed checksum; the download was damaged or changed")
        file.seek(0)


def sha256(file: BinaryIO) -> str:
    file.seek(0)
    return hashlib.file_digest(cast(io.BufferedReader, file), "sha256").hexdigest()


def _names(data: bytes) -> Iterable[object]:
    """From HashiCorp's index.json, OpenTofu's api.json, or a web server's listing."""
    text = data.decode("utf-8-sig", errors="replace")
    try:
        versions = json.loads(text)["versions"]
        return list(versions) if isinstance(versions, dict) else [entry["id"] for entry in versions]
    except (ValueError, LookupError, TypeError, RecursionError):
        return _LINK.findall(text)
