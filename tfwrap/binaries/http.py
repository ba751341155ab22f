"""Fetching a file, on a company's network or any other."""

import email.utils
import io
import netrc
import os
import ssl
import time
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any, BinaryIO
from urllib.parse import urlsplit

import httpx
import truststore

from tfwrap import __version__
from tfwrap.base.errors import NotFound, TfwrapError, Unreachable
from tfwrap.base.settings import Settings, is_local
from tfwrap.base.text import without_credentials
from tfwrap.binaries.proxies import proxy_for

_AGENT = f"tfwrap/{__version__}"
_TRIES = 4
_MAX_REDIRECTS = 10
_MAX_WAIT = 30  # seconds of Retry-After
_SLOWEST = 1024  # bytes a second, on average, once the timeout has passed
_RETRIED = (408, 429, 500, 502, 503, 504)
Progress = Callable[[int, int | None], None]


class _Again(Exception):
    def __init__(self, reason: str, wait: float | None = None) -> None:
        super().__init__(reason)
        self.wait = wait


class Fetcher:
    def __init__(self, settings: Settings, token: str = "") -> None:
        """A token goes only to the server that is asked, and not to one that it redirects to."""
        self.settings = settings
        self._token = token
        self._clients: dict[str | None, httpx.Client] = {}  # by proxy

    def get(self, url: str, limit: int = 2**20) -> bytes:
        buffer = io.BytesIO()
        self.save(url, buffer, limit)
        return buffer.getvalue()

    def save(self, url: str, file: BinaryIO, limit: int, progress: Progress = lambda *_: None) -> None:
        shown = without_credentials(url)
        if self.settings.offline and not is_local(url):
            raise Unreachable(f"cannot fetch {shown}: tfwrap is set to be offline (TFWRAP_OFFLINE)")

        def write(chunks: Iterable[bytes], total: int | None) -> None:
            if file.tell():  # ext4 writes a truncated file to the disk when it is closed, even an empty one
                file.seek(0)
                file.truncate()
            started = time.monotonic()
            for chunk in chunks:
                file.write(chunk)
                progress(file.tell(), total)
                if file.tell() > limit:
                    raise Unreachable(f"{shown} is larger than {limit // 2**20} MiB, which no genuine one is")
                if time.monotonic() - started > self.settings.timeout + file.tell() / _SLOWEST:
                    raise _Again("it is arriving too slowly")

        for attempt in range(1, _TRIES + 1):
            try:
                return _read_local(url, write) if is_local(url) else self._request(url, write)
            except _Again as problem:
                wait = 0.1 * 2**attempt if problem.wait is None else problem.wait
                if attempt == _TRIES or wait > _MAX_WAIT:
                    asked = f", and asks us to wait {wait:.0f} seconds" if wait > _MAX_WAIT else ""
                    raise Unreachable(f"cannot fetch {shown}: {problem}{asked}") from None
                time.sleep(wait)
        return None

    def _request(self, url: str, write: Callable[[Iterable[bytes], int | None], None]) -> None:
        shown = without_credentials(url)
        try:
            first = target = httpx.URL(url)
            for _ in range(_MAX_REDIRECTS + 1):
                bare = target.copy_with(userinfo=b"")
                login = self._credentials(first, target)
                headers = {"Authorization": f"Bearer {self._token}"} if self._token and _is_same(first, target) else {}
                with self._client_for(bare).stream("GET", bare, auth=login, headers=headers) as response:
                    if not response.has_redirect_location:
                        _check_status(response, shown)
                        length = response.headers.get("content-length", "")
                        return write(response.iter_bytes(), int(length) if length.isdigit() else None)
                    target = bare.join(response.headers["location"])
                if target.scheme not in ("https", first.scheme):
                    raise Unreachable(f"cannot fetch {shown}: it redirects from {first.scheme} to {target.scheme}")
        except (httpx.InvalidURL, httpx.UnsupportedProtocol, UnicodeError):
            raise Unreachable(f"{shown} is not a usable URL; percent-encode any / # ? or @ in a password") from None
        except httpx.HTTPError as error:
            if "certificate" in str(error).lower():
                raise Unreachable(f"cannot fetch {shown}: {error}; name your CA in TFWRAP_CA_BUNDLE") from None
            timed_out = isinstance(error, httpx.TimeoutException)
            raise _Again("it timed out" if timed_out else without_credentials(str(error) or repr(error))) from None
        raise Unreachable(f"cannot fetch {shown}: it redirects more than {_MAX_REDIRECTS} times")

    def _credentials(self, first: httpx.URL, target: httpx.URL) -> tuple[str, str] | None:
        """Return a request's login. Those in the URL, and netrc's `default`, go only to the server asked for."""
        same = _is_same(first, target)
        if same and first.userinfo:
            return first.username, first.password
        if not same and target.host == first.host and target.port:
            return None  # another service on the same machine
        entry = self._netrc.get(target.host) or (self._netrc.get("default") if same else None)
        return (entry[0], entry[2] or "") if entry else None

    @cached_property
    def _netrc(self) -> dict[str, tuple[str, str | None, str | None]]:
        named = self.settings.netrc or os.environ.get("NETRC")
        path = named or os.path.expanduser("~/_netrc" if os.name == "nt" else "~/.netrc")
        try:
            return {host.lower(): entry for host, entry in netrc.netrc(path).hosts.items()}
        except (OSError, netrc.NetrcParseError, UnicodeError):
            if named:  # the parser's own message would quote the file
                raise TfwrapError(f"cannot read {path} as a netrc file") from None
            return {}

    def _client_for(self, url: httpx.URL) -> httpx.Client:
        proxy = proxy_for(url)
        if proxy not in self._clients:
            options: dict[str, Any] = {"timeout": self.settings.timeout, "trust_env": False, "verify": self._tls}
            try:
                self._clients[proxy] = httpx.Client(proxy=proxy, headers={"User-Agent": _AGENT}, **options)
            except (ValueError, httpx.InvalidURL):
                raise Unreachable("a proxy variable holds a URL that is not a usable http or https proxy") from None
        return self._clients[proxy]

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        bundle = self.settings.ca_bundle or os.environ.get("CURL_CA_BUNDLE")
        try:
            if bundle:
                context.load_verify_locations(bundle)
        except OSError as error:
            raise TfwrapError(f"cannot use the CA bundle {bundle}: {error.strerror}") from None
        return context


def _is_same(first: httpx.URL, target: httpx.URL) -> bool:
    return (first.scheme, first.host, first.port) == (target.scheme, target.host, target.port)


def local_path(url: str) -> str:
    from urllib.request import url2pathname

    return url2pathname(urlsplit(url).path) if url.lower().startswith("file:") else url


def _read_local(url: str, write: Callable[[Iterable[bytes], int | None], None]) -> None:
    path = local_path(url)
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        raise NotFound(f"cannot read {without_credentials(path)}")
    with open(path, "rb") as file:
        write(iter(lambda: file.read(2**20), b""), os.path.getsize(path))


def _check_status(response: httpx.Response, shown: str) -> None:
    status = response.status_code
    if status in _RETRIED:
        raise _Again(f"the server answers {status}", _retry_after(response.headers.get("retry-after", "")))
    if status != 200:
        advice = "; check the credentials in the URL or in netrc" if status in (401, 403) else ""
        # Object stores answer 403 for a file that is not there.
        kind = NotFound if status in (403, 404, 410) else Unreachable
        raise kind(f"cannot fetch {shown}: the server answers {status}{advice}")


def _retry_after(header: str) -> float | None:
    try:
        seconds = (
            int(header) if header.isdigit() else email.utils.parsedate_to_datetime(header).timestamp() - time.time()
        )
    except ValueError:
        return None
    return max(seconds, 0)
