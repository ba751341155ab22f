"""The Secrets and the Lease in which the kubernetes backend keeps a state and its lock."""

import json

from tests.support.servers.proxy import Response, Site, json_response

KUBECONFIG = {
    "current-context": "example",
    "contexts": [{"name": "example", "context": {"cluster": "example"}}],
    "clusters": [{"name": "example", "cluster": {"server": "https://cluster.example.com"}}],
}
WRITTEN = {"POST": 201, "PUT": 200}


def _not_found():
    return json_response({"kind": "Status", "apiVersion": "v1", "status": "Failure", "reason": "NotFound"}, 404)


class Kubernetes(Site):
    hosts = ("cluster.example.com",)

    def __init__(self, folder):
        super().__init__(folder)
        self.secrets = {}
        self.lease = None
        settings = folder / "kubeconfig"
        settings.write_text(json.dumps(KUBECONFIG))
        self.environment = {"KUBE_CONFIG_PATH": str(settings)}

    def answer(self, request):
        if "/leases" in request.path:
            return self._answer_for_lease(request)
        if request.method in WRITTEN:
            secret = {"kind": "Secret", "apiVersion": "v1"} | json.loads(request.body)
            secret["metadata"]["resourceVersion"] = "1"
            self.secrets[secret["metadata"]["name"]] = secret
            return json_response(secret, WRITTEN[request.method])
        name = request.path.rpartition("/")[2]
        if name == "secrets":
            return json_response({"kind": "SecretList", "apiVersion": "v1", "items": self._selected(request)})
        if name in self.secrets:
            return json_response(self.secrets[name])
        return _not_found()

    def _selected(self, request):
        selector = request.parameter("labelSelector") or ""
        wanted = {tuple(term.split("=", 1)) for term in selector.split(",") if term}
        return [secret for secret in self.secrets.values() if wanted <= secret["metadata"].get("labels", {}).items()]

    def _answer_for_lease(self, request):
        if request.method in WRITTEN:  # as JSON or as protobuf, so it is handed back unread
            self.lease = Response(200, request.body, {"Content-Type": request.headers["Content-Type"]})
            return self.lease._replace(status=WRITTEN[request.method])
        return self.lease or _not_found()
