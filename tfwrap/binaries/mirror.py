"""Writing a static mirror, laid out as releases.hashicorp.com is and carrying the vendor's signatures."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress

from tfwrap.base.errors import NotFound, TfwrapError
from tfwrap.base.files import replace_file
from tfwrap.base.tools import TERRAFORM, Tool
from tfwrap.base.versions import Version, newest_first, parse_version
from tfwrap.binaries.download import archives_for
from tfwrap.binaries.releases import ProgressDisplay
from tfwrap.binaries.server import KEY_FILE, PublishedRelease, Server, sha256

PLATFORMS = [f"{system}_{arch}" for system in ("linux", "darwin", "windows") for arch in ("amd64", "arm64")]


def write_release(
    server: Server, version: Version, folder: str, platforms: Sequence[str] | None, display: ProgressDisplay
) -> list[str]:
    """Mirror a release, and return the archives now there. The checksums go last, as they make it a release."""
    release = server.release(version)
    target = os.path.join(folder, str(version))
    os.makedirs(target, exist_ok=True)
    written = []
    for platform in platforms or PLATFORMS:
        name = _copy_one_of(server, release, archives_for(release, platform), target, display)
        if name:
            written.append(name)
        elif platforms:
            raise TfwrapError(f"{server.tool.title} {version} has no build for {platform}")
    if not written:
        raise TfwrapError(f"the server has no archive of {server.tool.title} {version}")
    for name, content in reversed(release.documents.items()):
        replace_file(os.path.join(target, name), content)
    if release.key:
        replace_file(os.path.join(folder, KEY_FILE), release.key)
    return list(dict.fromkeys(written))


def _copy_one_of(
    server: Server, release: PublishedRelease, names: list[str], folder: str, display: ProgressDisplay
) -> str | None:
    for name in names:
        if _copy(server, release, name, folder, display):
            return name
    return None


def _copy(server: Server, release: PublishedRelease, name: str, folder: str, display: ProgressDisplay) -> bool:
    path, draft = os.path.join(folder, name), os.path.join(folder, f".{name}.{os.getpid()}")
    with suppress(FileNotFoundError), open(path, "rb") as existing:
        if sha256(existing) == release.checksums[name]:
            return True
    try:
        with open(draft, "w+b") as file, display(name) as progress:
            server.save_archive(release, name, file, progress)
        os.replace(draft, path)
    except NotFound:
        return False
    finally:
        with suppress(FileNotFoundError):
            os.unlink(draft)
    return True


def write_index(tool: Tool, folder: str) -> None:
    """Write a mirror's index, in the vendor's format and as the listing that tfenv reads."""
    files = {}
    for version in newest_first(filter(None, map(parse_version, os.listdir(folder)))):
        names = sorted(name for name in os.listdir(os.path.join(folder, str(version))) if not name.startswith("."))
        if f"{tool.command}_{version}_SHA256SUMS" in names:
            files[version] = names
    index: dict[str, object]
    if tool is TERRAFORM:
        entries = {str(version): _hashicorp_entry(version, names) for version, names in files.items()}
        index = {"name": tool.name, "versions": entries}
    else:
        index = {"versions": [{"id": str(version), "files": names} for version, names in files.items()]}
    replace_file(os.path.join(folder, os.path.basename(tool.index_url)), json.dumps(index, indent=1).encode())
    links = "".join(f'<li><a href="{version}/">{tool.command}_{version}</a></li>\n' for version in files)
    replace_file(os.path.join(folder, "index.html"), f"<!doctype html>\n<ul>\n{links}</ul>\n".encode())


def _hashicorp_entry(version: Version, names: list[str]) -> dict[str, object]:
    builds = []
    for name in names:
        if name.endswith(".zip"):
            parts = dict(zip(("name", "version", "os", "arch"), name.removesuffix(".zip").split("_"), strict=False))
            builds.append(parts | {"filename": name, "url": f"{version}/{name}"})
    sums = f"terraform_{version}_SHA256SUMS"
    signatures = [name for name in names if name.startswith(f"{sums}.")]
    return {"name": "terraform", "version": str(version), "shasums": sums, "shasums_signatures": signatures} | {
        "builds": builds
    }
