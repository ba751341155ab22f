"""Each provider is fetched once, from a network mirror on loopback."""

import hashlib
import io
import json
import ssl
import zipfile

import pytest
import trustme

from tests.support import binaries
from tests.support.mirror import PLATFORM, Mirror
from tests.support.upgrading import declare_stateless, only_have, upgrade

ADDRESS = "registry.terraform.io/hashicorp/null"


def as_json(document):
    return lambda request: request.reply(200, json.dumps(document).encode(), Content_Type="application/json")


def packed_provider():
    (program,) = (binaries.TOOLS / "mirror" / ADDRESS / "3.2.4" / PLATFORM).iterdir()
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.write(program, program.name)
    return buffer.getvalue()


@pytest.mark.parametrize("locked", [False, True], ids=["no lock", "a lock from another platform"])
def test_three_roots_on_two_releases_fetch_a_provider_once(box, locked):
    declare_stateless(box)
    only_have(box, "1.9.8", "1.15.5")
    authority = trustme.CA()
    authority.cert_pem.write_to_path(box.root / "ca.pem")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    package = packed_provider()
    hashes = [f"h1:{'A' * 43}=", f"zh:{hashlib.sha256(package).hexdigest()}"]
    lock = f'provider "{ADDRESS}" {{\n  version = "3.2.4"\n  hashes = {json.dumps(hashes)}\n}}\n'
    for name in "abc":
        box.write({f"{name}/main.tf": 'resource "null_resource" "a" {}\n', f"{name}/.terraform-version": "1.9.8"})
        if locked:
            box.write({f"{name}/.terraform.lock.hcl": lock})
    with Mirror(context) as registry:
        registry.files[f"/{ADDRESS}/index.json"] = as_json({"versions": {"3.2.4": {}}})
        registry.files[f"/{ADDRESS}/3.2.4.json"] = as_json({"archives": {PLATFORM: {"url": "null.zip"}}})
        registry.files[f"/{ADDRESS}/null.zip"] = package
        settings = box.root / "cli.tfrc"
        settings.write_text(f'provider_installation {{\n  network_mirror {{\n    url = "{registry.url}/"\n  }}\n}}\n')
        results = upgrade(box, "-r", env={"TF_CLI_CONFIG_FILE": settings, "SSL_CERT_FILE": box.root / "ca.pem"})
        assert [(each["to"], each["evidence"]["basis"]) for each in results] == [("1.15.5", "plan")] * 3
        assert registry.count(".zip") == 1
