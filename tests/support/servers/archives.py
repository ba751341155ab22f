"""The smallest module and provider that `init` accepts."""

import io
import zipfile


def _zip_of(name, text):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as files:
        files.writestr(name, text)
    return archive.getvalue()


def module_archive():
    return _zip_of("main.tf", 'output "name" { value = "network" }\n')


def provider_archive(name):
    return _zip_of(f"terraform-provider-{name}_v1.0.0", "`init` does not run it")
