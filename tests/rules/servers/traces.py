"""An OpenTelemetry collector that takes traces and drops them."""

from tests.rules.servers.proxy import Response, Site


class Traces(Site):
    hosts = ("collector.example.com",)
    environment = {
        "OTEL_EXPORTER_OTLP_ENDPOINT": "http://collector.example.com",
        "OTEL_EXPORTER_OTLP_PROTOCOL": "http/protobuf",
    }

    def answer(self, request):
        return Response(200)
