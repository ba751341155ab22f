"""What the demo prints. No test downloads, so it is `.ci/run` that runs it with nothing installed."""

import shutil
import sys

from tests.support import binaries


def test_the_demo_runs_to_its_end_and_asks_no_release_server(box, outside):
    for release in ("1.5.7", "1.9.8", "1.10.3"):
        binaries.real(release)
    for folder in ("scripts", "examples"):
        shutil.copytree(binaries.CHECKOUT / folder, box.project / folder)
    (box.project / ".venv").symlink_to(sys.prefix)
    box.program(box.project / "scripts/get-python", b"#!/bin/sh\n")  # it would rebuild the one that runs this test
    env = {"PATH": "/usr/bin:/bin", "TFWRAP_TEST_TOOLS": binaries.TOOLS, "TFWRAP_MIRROR": None}
    result = box.run(box.project / "scripts/demo", env=env)
    assert "error[sibling-provider]" in result.stderr
    assert "as -target=module.gateway.module.proxy" in result.stderr
    assert "4 added" in result.stdout
    assert "1 to destroy" in result.stdout
    assert "moved Terraform 1.5.7 to 1.9.8" in result.stdout
    assert "1.10.3 is the first release that disagrees (evidence: plan)" in result.stdout
    assert "hashicorp/tls 4.2.0; the newest that agrees is 4.2.1" in result.stdout
    assert "-/+ tls_self_signed_cert.ca" in result.stdout
    assert "moved module.jobs 1.0.0 to 2.0.0 in main.tf" in result.stdout
    assert outside.requests == []
