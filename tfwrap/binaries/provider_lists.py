"""Reading a provider's whole list of versions, of which the binary shows only the newest."""

import json
import os
import re
from urllib.parse import urlsplit

from tfwrap.base import stamps
from tfwrap.base.errors import TfwrapError
from tfwrap.base.settings import Settings
from tfwrap.base.world import World
from tfwrap.binaries.modules.fetching import Getter
from tfwrap.facts.provider_installation import ProviderOrigin
from tfwrap.facts.registry_credentials import credentials_for
from tfwrap.objects.provider_source import ProviderSource

_MOST_BYTES = 64 * 2**20
_SECONDS = 10.0


def listed_versions(getter: Getter, source: ProviderSource, origin: ProviderOrigin, log: str) -> list[str]:
    """Return none if the list cannot be read. `log` is the binary's, which has the address that it asked for it."""
    if origin.kind == "filesystem_mirror":
        return _in_folder(os.path.join(origin.location, *source))
    path = re.escape(f"/{source.namespace}/{source.type}/")
    asked = re.search(rf'GET (?:url="?)?(https?://\S+{path}(?:versions|index\.json))"?$', log, re.M | re.I)
    if asked is None or origin.kind not in ("direct", "network_mirror"):
        return []
    host = source.host if origin.kind == "direct" else urlsplit(origin.location).netloc
    try:
        return _from_server(getter, asked.group(1), _token(getter, origin, host))
    except (TfwrapError, OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return []


def _in_folder(folder: str) -> list[str]:
    """A mirror has an archive for each version and platform, or a folder for each version."""
    versions = []
    for name in stamps.listing(folder, ("",)):
        if archive := re.fullmatch(r"terraform-provider-.+_([^_]+)_[^_]+_[^_]+\.zip", name):
            versions.append(archive.group(1))
        elif stamps.listing(os.path.join(folder, name), ("",)):
            versions.append(name)
    return versions


def _token(getter: Getter, origin: ProviderOrigin, host: str) -> str:
    credentials = credentials_for(World(getter.environ, getter.directory), origin.tool, host)
    if not credentials.helper:
        return credentials.token
    answer = getter.run(credentials.helper, getter.directory, getter.environ)
    return str(json.loads(answer.output).get("token", ""))


def _from_server(getter: Getter, url: str, token: str) -> list[str]:
    from tfwrap.binaries.http import Fetcher

    # These are the binary's certificates, and it sends no login from netrc for this request.
    settings = Settings(ca_bundle=getter.environ.get("SSL_CERT_FILE", ""), netrc=os.devnull, timeout=_SECONDS)
    versions = json.loads(Fetcher(settings, token).get(url, _MOST_BYTES))["versions"]
    return list(versions) if isinstance(versions, dict) else [str(each["version"]) for each in versions]
