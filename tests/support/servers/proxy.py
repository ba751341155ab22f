"""A loopback proxy that answers for real host names, so that a fixture reads as a project would and reaches nothing."""

import json
import socket
import ssl
import struct
import threading
from email.message import Message
from fnmatch import fnmatch
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

import trustme

TLS_HANDSHAKE = b"\x16"
TLS_RECORD_HEADER = struct.Struct("!3xH")  # it ends with the length of the rest
LOGGED_HEADERS = ("User-Agent", "Authorization")


class Request(NamedTuple):
    method: str
    scheme: str
    host: str
    path: str
    query: str
    headers: Message
    body: bytes

    def parameter(self, name):
        return dict(parse_qsl(self.query)).get(name)


class Response(NamedTuple):
    status: int
    body: bytes = b""
    headers: dict = {}


def json_response(value, status=200, content_type="application/json"):
    return Response(status, json.dumps(value).encode(), {"Content-Type": content_type})


class Site:
    """One service, made afresh for each run of a fixture."""

    hosts = ()  # globs
    environment = {}  # what a user of the service would have set, such as credentials

    def __init__(self, folder):
        self.folder = folder

    @staticmethod
    def missing():
        """The programs that it needs, and that are not installed."""
        return []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        pass

    def drops_hello(self, size):
        """Whether a connection whose first TLS message has this many bytes is left without an answer."""
        return False

    def answer(self, request):
        raise NotImplementedError


@cache
def _authority():
    return trustme.CA()


@cache
def _tls_for(host):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    _authority().issue_cert(host).configure_cert(context)
    return context


_certifying = threading.Lock()  # or two threads could each make an authority


class Proxy(ThreadingHTTPServer):
    """It never forwards: a host that no site has gets a 403."""

    def __init__(self, sites, folder):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.sites = sites
        self.certificate = Path(folder, "authority.pem")
        self.log = Path(folder, "requests.log")
        self.log.touch()
        with _certifying:
            _authority().cert_pem.write_to_path(self.certificate)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def environment(self):
        address = f"127.0.0.1:{self.server_port}"
        return {
            "PROXY_PORT": str(self.server_port),
            "REQUEST_LOG": str(self.log),
            "HTTP_PROXY": f"http://{address}",
            "HTTPS_PROXY": f"http://{address}",
            "SSL_CERT_FILE": str(self.certificate),
            "GIT_SSL_CAINFO": str(self.certificate),
            # The clouds' libraries would look for their metadata services without the proxy.
            "AWS_EC2_METADATA_SERVICE_ENDPOINT": f"http://{address}",
            "GCE_METADATA_HOST": address,
            "ARM_MSI_ENDPOINT": f"http://{address}/identity",
            "IDENTITY_ENDPOINT": f"http://{address}/identity",
            "IDENTITY_HEADER": "example",
        }

    def record(self, request):
        """A fixture prints this log where only the server can see the fault."""
        line = f"{request.method} {request.scheme}://{request.host}{request.path}?{request.query}"
        for name in LOGGED_HEADERS:
            if name in request.headers:
                line += f" {name}: {request.headers[name]}"
        with self.log.open("a") as log:
            log.write(f"{line}\n")

    def answer(self, request):
        self.record(request)
        for site in self.sites:
            if any(fnmatch(request.host, pattern) for pattern in site.hosts):
                return site.answer(request)
        return Response(403, f"no test server answers for {request.host}".encode())


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        try:
            if self.connection.recv(1, socket.MSG_PEEK) == TLS_HANDSHAKE:
                self.wfile.write(b"HTTP/1.1 400 Bad Request\r\n\r\n")  # the client took the proxy for the server
            else:
                super().handle()
        except (ConnectionError, ssl.SSLError):
            pass  # the client has gone
        finally:
            self.connection.close()

    def do_CONNECT(self):
        self.send_response(200)
        self.end_headers()
        size = self.hello_size()
        if any(site.drops_hello(size) for site in self.server.sites):
            self.rfile.read()  # until the client gives up
            self.close_connection = True
            return
        with _certifying:
            context = _tls_for(self.path.rpartition(":")[0])
        self.request = context.wrap_socket(self.connection, server_side=True)
        self.setup()
        self.close_connection = False

    def hello_size(self):
        header = self.connection.recv(TLS_RECORD_HEADER.size, socket.MSG_PEEK | socket.MSG_WAITALL)
        if len(header) < TLS_RECORD_HEADER.size:
            raise ConnectionAbortedError
        (length,) = TLS_RECORD_HEADER.unpack(header)
        return len(header) + length

    def respond(self):
        url = urlsplit(self.path)
        host = self.headers["Host"].partition(":")[0]
        scheme = "https" if isinstance(self.connection, ssl.SSLSocket) else "http"
        request = Request(self.command, scheme, host, url.path, url.query, self.headers, self.read_body())
        response = self.server.answer(request)
        self.send_response_only(response.status)
        for name, value in response.headers.items():
            self.send_header(name, value)
        if "content-length" not in map(str.lower, response.headers):
            self.send_header("Content-Length", len(response.body))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(response.body)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_LOCK = do_UNLOCK = respond

    def read_body(self):
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = b""
        while True:
            size = int(self.rfile.readline(), 16)
            body += self.rfile.read(size)
            self.rfile.readline()
            if size == 0:
                return body

    def log_message(self, *_):
        pass
