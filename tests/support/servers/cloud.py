"""The part of HCP Terraform's API that a `cloud` block uses for local runs: one workspace, and its state."""

import base64
import json

from tests.support import binaries
from tests.support.servers.proxy import Response, Site, json_response

API = "/api/v2/"
CONSTRAINED = "constrained"  # a workspace that runs remotely, and has a constraint for its release
VERSIONS = {"TFP-API-Version": "2.6", "X-RateLimit-Limit": "0"}


def _document(data, status=200, **more):
    return json_response({"data": data, **more}, status, "application/vnd.api+json")


def _workspace(name):
    attributes = {
        "name": name,
        "execution-mode": "local",
        "operations": False,
        "terraform-version": "latest",
        "tag-names": ["app"],
    }
    if name == CONSTRAINED:
        attributes |= {"execution-mode": "remote", "operations": True, "terraform-version": ">= 1.0.0"}
    project = {"data": {"type": "projects", "id": "prj-1"}}
    return {"type": "workspaces", "id": "ws-1", "attributes": attributes, "relationships": {"project": project}}


def _page(*items):
    return _document(items, meta={"pagination": {"current-page": 1, "total-pages": 1}})


class Cloud(Site):
    hosts = ("app.terraform.io", "cloud.example.com")
    state = None

    def __enter__(self):
        text = (binaries.TOOLS / "cli.tfrc").read_text()
        for host in self.hosts:  # Terraform 1.1 does not read TF_TOKEN_ variables
            text += f'credentials "{host}" {{ token = "example" }}\n'
        settings = self.folder / "cli.tfrc"
        settings.write_text(text)
        self.environment = {"TF_CLI_CONFIG_FILE": str(settings)}
        return self

    def answer(self, request):
        if request.path == "/.well-known/terraform.json":
            return json_response(dict.fromkeys(("tfe.v2", "tfe.v2.1", "tfe.v2.2"), API))
        if request.path == "/state":
            return self._stored_state(request)
        match request.path.removeprefix(API).split("/"):
            case ["ping"]:
                return Response(204, b"", VERSIONS)
            case ["organizations", _, "entitlement-set"]:
                return _document({"type": "entitlement-sets", "id": "org-1", "attributes": {"operations": True}})
            case ["organizations", _, "workspaces"]:
                return _page(_workspace("app"))
            case ["organizations", _, "projects"]:
                return _page({"type": "projects", "id": "prj-1", "attributes": {"name": "a"}})
            case ["workspaces", _, "tag-bindings" | "effective-tag-bindings" as kind]:
                return _page({"type": kind, "id": "tag-1", "attributes": {"key": "team", "value": "a"}})
            case ["organizations", _, "workspaces", name]:
                return _document(_workspace(name))
            case ["workspaces", _] | ["workspaces", _, "actions", "lock" | "unlock"]:
                return _document(_workspace("app"))
            case ["workspaces", _, "state-versions"] if request.method == "POST":
                inline = json.loads(request.body)["data"]["attributes"].get("state")
                if inline:
                    self.state = base64.b64decode(inline)
                return self._state_version(request, 201)
            case ["workspaces", _, "current-state-version"] | ["state-versions", _] if self.state:
                return self._state_version(request, 200)
        return Response(404)

    def _state_version(self, request, status):
        url = f"https://{request.host}/state"
        attributes = {
            "hosted-state-download-url": url,
            "hosted-state-upload-url": url,
            "hosted-json-state-upload-url": f"{url}?format=json",
        }
        return _document({"type": "state-versions", "id": "sv-1", "attributes": attributes}, status)

    def _stored_state(self, request):
        if request.method == "GET":
            return Response(200, self.state)
        if not request.query:
            self.state = request.body
        return Response(200)
