"""An OpenTelemetry collector that takes traces and drops them."""

from tests.support.servers.proxy import Response, Site

NOTHING_REJECTED = b"\n\x00"  # an ExportTraceServiceResponse with an empty partial_success


class Traces(Site):
    hosts = ("collector.example.com",)
    environment = {
        "OTEL_EXPORTER_OTLP_ENDPOINT": "http://collector.example.com",
        "OTEL_EXPORTER_OTLP_PROTOCOL": "http/protobuf",
    }

    def answer(self, request):
        if request.path != "/v1/traces":
            return Response(404)
        return Response(200, NOTHING_REJECTED, {"Content-Type": "application/x-protobuf"})
