"""A module registry in which every module has the same versions and the same one file."""

import io
import zipfile

from tests.rules.servers.proxy import Response, Site, json_response

VERSIONS = ("1.0.0", "2.0.0-rc1")


class Registry(Site):
    hosts = ("registry.terraform.io", "registry.opentofu.org")

    def answer(self, request):
        if request.path == "/.well-known/terraform.json":
            return json_response({"modules.v1": "/v1/modules/"})
        if request.path.endswith("/versions"):
            return json_response({"modules": [{"versions": [{"version": version} for version in VERSIONS]}]})
        if request.path.endswith("/download"):
            return Response(204, b"", {"X-Terraform-Get": f"https://{request.host}/module.zip"})
        if request.path == "/module.zip":
            archive = io.BytesIO()
            with zipfile.ZipFile(archive, "w") as files:
                files.writestr("main.tf", 'output "name" { value = "network" }\n')
            return Response(200, archive.getvalue())
        return Response(404)
