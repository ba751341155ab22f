"""A module registry in which every module has the same versions and the same one file."""

from tests.support.servers.archives import module_archive
from tests.support.servers.proxy import Response, Site, json_response

VERSIONS = ("1.0.0", "2.0.0-rc1")
DOWNLOADS = tuple(f"/{version}/download" for version in VERSIONS)


class Registry(Site):
    hosts = ("registry.terraform.io", "registry.opentofu.org", "0.0.0.0")

    def answer(self, request):
        if request.path == "/.well-known/terraform.json":
            return json_response({"modules.v1": "/v1/modules/"})
        if request.path.endswith("/versions"):
            return json_response({"modules": [{"versions": [{"version": version} for version in VERSIONS]}]})
        if request.path.endswith(DOWNLOADS):
            return Response(204, b"", {"X-Terraform-Get": f"https://{request.host}/module.zip"})
        if request.path == "/module.zip":
            return Response(200, module_archive())
        return Response(404)
