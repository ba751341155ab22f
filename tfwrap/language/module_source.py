"""A module's source address, parsed and normalised as `init` records it."""

import posixpath
import re
from enum import StrEnum
from typing import NamedTuple

from tfwrap.base.tools import Tool

_LOCAL_PREFIXES = ("./", "../", ".\\", "..\\")
_NAME = r"[0-9A-Za-z](?:[0-9A-Za-z_-]{0,62}[0-9A-Za-z])?"
_REGISTRY_ADDRESS = rf"(?:([\w-]+(?:\.[\w-]+)+\.?)(?::([0-9]{{1,5}}))?/)?({_NAME}/{_NAME}/[0-9a-z]{{1,64}})"
_NOT_REGISTRIES = ("github.com", "bitbucket.org")
_FORCED_METHOD = r"(?:([A-Za-z0-9]+)::(?=.))?(.*)"
_SCHEME = r"[A-Za-z][A-Za-z0-9+.-]*:"
_SCP_ADDRESS = r"git@([^:]+):/?([^?]+)(?:\?(.*))?"
_KEPT_IN_PATH = "$&+,/:;=@"  # what Go does not escape in a URL's path, beside letters, digits and "-._~"
_VALID_PATH = r"[A-Za-z0-9$&+,/:;=@._~!'()*\[\]%-]*"  # what it leaves as it was written


class SourceKind(StrEnum):
    LOCAL = "local"
    REGISTRY = "registry"
    REMOTE = "remote"  # a repository, an archive or an absolute path, fetched with no registry


class ModuleSource(NamedTuple):
    """Where a module comes from. `str()` gives the spelling that `init` records."""

    kind: SourceKind
    package: str  # "./a", "HOST/NAMESPACE/NAME/SYSTEM", or "git::https://example.com/r.git?ref=v1"
    subdirectory: str = ""  # the module's folder in the package

    def __str__(self) -> str:
        if not self.subdirectory:
            return self.package
        address, mark, query = self.package.partition("?")
        return f"{address}//{self.subdirectory}{mark}{query}"

    @property
    def host(self) -> str:
        """The registry's host. Empty for any other kind."""
        return self.package.partition("/")[0] if self.kind is SourceKind.REGISTRY else ""

    @property
    def registry_name(self) -> str:
        """NAMESPACE/NAME/SYSTEM, in the letter case that was written. Empty for any other kind."""
        return self.package.partition("/")[2] if self.kind is SourceKind.REGISTRY else ""

    @property
    def is_git(self) -> bool:
        return self.kind is SourceKind.REMOTE and self.package.startswith("git:")

    @property
    def url(self) -> str:
        """A remote package's address, without the `git::` or the like before it and the query after it."""
        _, address = _split_method(self.package)
        return address.partition("?")[0]

    @property
    def ref(self) -> str:
        """The branch, tag or commit that a git source asks for. Empty if there is none."""
        if not self.is_git:
            return ""
        from urllib.parse import parse_qs

        _, _, query = self.package.partition("?")
        return parse_qs(query).get("ref", [""])[0]

    @property
    def tag(self) -> str:
        """The name of the tag that the `ref` would be. git also takes `tags/v1` and `refs/tags/v1` for `v1`."""
        return re.sub(r"^(?:refs/)?tags/", "", self.ref)


def parse_module_source(text: str, tool: Tool) -> ModuleSource | None:
    """Parse a module's `source`. None for an address that the tool refuses."""
    if path := local_path(text):
        return ModuleSource(SourceKind.LOCAL, path)
    package, subdirectory = split_subdirectory(text)
    if subdirectory.startswith("../"):
        return None
    if address := _registry_address(package, tool):
        return ModuleSource(SourceKind.REGISTRY, address, subdirectory)
    url = _expand_shorthand(package)
    if url is None:
        return None
    package, implied = split_subdirectory(url)
    if implied:
        subdirectory = _clean(f"{implied}/{subdirectory}")
    return ModuleSource(SourceKind.REMOTE, package, subdirectory)


def local_path(text: str) -> str | None:
    """The normal spelling of a local source. None if it is not local."""
    if not text.startswith(_LOCAL_PREFIXES):
        return None
    path = _clean(text.replace("\\", "/"))
    return path if path.startswith("../") else f"./{path}"


def split_subdirectory(text: str) -> tuple[str, str]:
    """The package with its query, and the cleaned path after `//`."""
    address, mark, query = text.partition("?")
    after_scheme = address.index("://") + 3 if "://" in address else 0
    separator = address.find("//", after_scheme)
    if separator < 0:
        return text, ""
    subdirectory = address[separator + 2 :]
    return address[:separator] + mark + query, subdirectory and _clean(subdirectory)


def _clean(path: str) -> str:
    """Go's path.Clean, which unlike POSIX gives two leading slashes no meaning."""
    return posixpath.normpath(path).replace("//", "/")


def _registry_address(package: str, tool: Tool) -> str | None:
    match = re.fullmatch(_REGISTRY_ADDRESS, package)
    if match is None:
        return None
    written_host, port, name = match.groups()
    host = written_host.lower() if written_host else tool.registry
    if port and int(port) != 443:
        host += f":{int(port)}"
    return None if host in _NOT_REGISTRIES else f"{host}/{name}"


def _split_method(package: str) -> tuple[str, str]:
    """Splits `git::URL` into "git" and the URL."""
    match = re.fullmatch(_FORCED_METHOD, package, re.S)
    assert match is not None
    method, address = match.groups("")
    return method, address


def _expand_shorthand(package: str) -> str | None:
    """The full address for a shorthand such as `github.com/o/r`. A URL stays as it is."""
    method, address = _split_method(package)
    if re.match(_SCHEME, address):
        return package
    for expand in (_github, _scp, _bitbucket, _google_storage, _s3, _absolute_path):
        if expanded := expand(address):
            implied_method, url = _split_method(expanded)
            method = method or implied_method
            return f"{method}::{url}" if method else url
    return None


def _github(address: str) -> str | None:
    path, _, query = address.partition("?")
    match path.split("/", 3):
        case ["github.com", owner, repository, *below]:
            path = f"github.com/{owner}/{repository.removesuffix('.git')}.git"
            return _git_url("https://", "//".join([path, *below]), query)
    return None


def _scp(address: str) -> str | None:
    match = re.fullmatch(_SCP_ADDRESS, address)
    if match is None:
        return None
    from urllib.parse import parse_qsl, quote, urlencode

    host, path, query = match.groups("")
    settings = sorted(parse_qsl(query, keep_blank_values=True), key=lambda setting: setting[0])
    return _git_url(f"ssh://git@{host}/", quote(path.removeprefix("/"), _KEPT_IN_PATH), urlencode(settings))


def _bitbucket(address: str) -> str | None:
    if not address.startswith("bitbucket.org/"):
        return None
    path, _, query = address.partition("?")
    return _git_url("https://", f"{path.removesuffix('.git')}.git", query)


def _git_url(start: str, path: str, query: str) -> str:
    return f"git::{start}{_escaped(path)}" + (f"?{query}" if query else "")


def _google_storage(address: str) -> str | None:
    match address.split("/", 4):
        case [_, _, version, bucket, name] if "googleapis.com/" in address:
            return "gcs::https://www.googleapis.com/" + _escaped(f"storage/{version}/{bucket}/{name}")
    return None


def _s3(address: str) -> str | None:
    if ".amazonaws.com/" not in address:
        return None
    host, _, path = address.partition("/")
    match host.split("."):
        case [region, _, _]:
            return f"s3::https://{region}.amazonaws.com/{_escaped(path)}"
        case [bucket, region, _, _]:
            return f"s3::https://{region}.amazonaws.com/{bucket}/{_escaped(path)}"
        case [bucket, "s3", region, _, _]:
            return f"s3::https://s3.{region}.amazonaws.com/{bucket}/{_escaped(path)}"
    return None


def _absolute_path(address: str) -> str | None:
    return f"file://{address}" if address.startswith("/") else None


def _escaped(path_and_query: str) -> str:
    """The path as Go's net/url writes it back. The query stays as it is."""
    path, mark, query = path_and_query.partition("?")
    if re.fullmatch(_VALID_PATH, path):
        return path_and_query
    from urllib.parse import quote, unquote

    return quote(unquote(path), _KEPT_IN_PATH) + mark + query
