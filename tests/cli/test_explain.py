import json

import pytest

from tests.support import binaries
from tests.support.provider_fixtures import lock_text

RULE = "import-for-each-single-resource"


@pytest.mark.parametrize("args", [["validate"], ["validate", "-no-color"], ["validate", "-json"], ["plan", "-json"]])
def test_explain_recognises_real_output_in_each_form(box, args):
    box.copy(f"{RULE}/bad")
    failure = box.run(binaries.real("1.10.0"), *args, status=1)
    answer = box.tfwrap("explain", input=failure.stdout + failure.stderr, cwd=box.root).stdout
    assert answer.startswith(f"{RULE}: ")
    assert "fixed in: Terraform 1.10.1" in answer


@pytest.mark.parametrize(
    ("rule", "cure"), [("sibling-provider", "Terraform 1.2.1"), ("provider-in-repeated-module", "no Terraform release")]
)
def test_explain_tells_apart_faults_that_share_their_words(box, rule, cure):
    box.copy(f"{rule}/bad", pin="1.2.0")
    answer = box.tfwrap(
        "explain", input="│ Error: Module is incompatible with count,\n│ for_each, and depends_on"
    ).stdout
    assert [line.partition(":")[0] for line in answer.splitlines() if not line.startswith(" ")] == [rule]
    assert f"fixed in: {cure}" in answer


@pytest.mark.parametrize("text", ["", "Error: No valid credential sources found", '{"diagnostic": 1}\n\udcff'])
def test_explain_says_when_it_knows_none(box, text):
    assert "knows no regression" in box.tfwrap("explain", input=text, status=1).stdout


def test_explain_does_not_blame_a_release_that_is_not_in_use(box):
    box.write({".terraform-version": "1.9.8"})
    answer = box.tfwrap("explain", input="Error: Use of import for_each in an invalid context", status=1).stdout
    assert "knows no regression of Terraform 1.9.8" in answer


def test_explain_says_what_to_do_with_a_state_from_a_newer_provider(box):
    box.have("1.9.8")
    box.write({".terraform-version": "1.9.8", "main.tf": 'resource "random_pet" "a" {}\n'})
    box.terraform("init")
    box.terraform("apply", "-auto-approve")
    state = box.project / "terraform.tfstate"
    state.write_text(state.read_text().replace('"schema_version": 0', '"schema_version": 9'))
    answer = box.tfwrap("explain", input=box.terraform("plan", status=1).stderr).stdout
    assert "written by a newer version of the provider than hashicorp/random 3.8.1" in answer
    assert "`tfwrap upgrade --provider hashicorp/random --no-rehearse`" in answer


@pytest.mark.parametrize(("version", "stored", "status"), [("2.11.0", None, 0), ("2.12.0", None, 1), ("2.11.0", {}, 1)])
def test_explain_blames_a_provider_only_where_its_version_and_the_state_allow(box, version, stored, status):
    rule = "kubernetes-imported-manifest-replaced"
    box.copy(f"{rule}/bad", pin="1.9.8")
    resource = {"mode": "managed", "type": "kubernetes_manifest", "name": "settings"}
    resource["instances"] = [{"attributes": {"manifest": {"value": stored}}}]
    box.write({"terraform.tfstate": json.dumps({"version": 4, "resources": [resource]})})
    box.write({".terraform.lock.hcl": lock_text({"hashicorp/kubernetes": version})})
    answer = box.tfwrap("explain", input="# kubernetes_manifest.settings must be replaced", status=status).stdout
    assert (rule in answer) == (status == 0)
