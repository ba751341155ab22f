"""A network mirror that has version 1.0.0 of every provider. Its address says which answers are slow.

With https://mirror.example.com/a.zip=5,b.json=2/ the archive of the provider `a` takes five seconds to come, and
the document that names the archive of `b` takes two.
"""

import platform
import threading
from urllib.parse import parse_qsl

from tests.support.servers.archives import provider_archive
from tests.support.servers.proxy import Response, Site, json_response

ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}


class SlowMirror(Site):
    hosts = ("mirror.example.com",)

    def __enter__(self):
        self._closing = threading.Event()
        return self

    def __exit__(self, *_):
        self._closing.set()

    def answer(self, request):
        _, delays, _registry, _namespace, provider, file = request.path.split("/")
        if file == "index.json":
            return json_response({"versions": {"1.0.0": {}}})
        seconds = dict(parse_qsl(delays, separator=","))
        if file == "1.0.0.json":
            self._closing.wait(float(seconds.get(f"{provider}.json", 0)))
            target = f"linux_{ARCHITECTURES[platform.machine()]}"
            return json_response({"archives": {target: {"url": f"{provider}.zip"}}})
        self._closing.wait(float(seconds.get(f"{provider}.zip", 0)))
        return Response(200, provider_archive(provider))
