import json

RULE = "import-for-each-single-resource"


def test_rules(box):
    assert "range: run on a binary" in box.tfwrap("rules", "sibling-provider").stdout
    assert "range: read from source" in box.tfwrap("rules", "advisory-ssh").stdout
    assert "did you mean sibling-provider" in box.tfwrap("rules", "sibling-provder", status=2).stderr
    assert RULE in [rule["id"] for rule in json.loads(box.tfwrap("rules", "--version", "1.10.0", "--json").stdout)]
    assert RULE not in box.tfwrap("rules", "--version", "1.10.1").stdout
    assert "moved-block" in box.tfwrap("rules", "--gates").stdout


def test_rules_lists_those_about_one_version_of_a_provider(box):
    listed = box.tfwrap("rules", "--provider", "tls", "--version", "4.2.0").stdout
    assert ("tls-4-2-replaces-certificates" in listed, "aws-" in listed, RULE in listed) == (True, False, False)
    assert "tls-4-2-" not in box.tfwrap("rules", "--provider", "hashicorp/tls", "--version", "4.2.1").stdout
    assert "affects: hashicorp/tls = 4.2.0" in box.tfwrap("rules", "tls-4-2-replaces-certificates").stdout
    assert "takes a source address" in box.tfwrap("rules", "--provider", "a b", status=2).stderr
