import json

RULE = "import-for-each-single-resource"


def test_rules(box):
    assert "range: run on a binary" in box.tfwrap("rules", "sibling-provider").stdout
    assert "range: read from source" in box.tfwrap("rules", "advisory-ssh").stdout
    assert "did you mean sibling-provider" in box.tfwrap("rules", "sibling-provder", status=2).stderr
    assert RULE in [rule["id"] for rule in json.loads(box.tfwrap("rules", "--version", "1.10.0", "--json").stdout)]
    assert RULE not in box.tfwrap("rules", "--version", "1.10.1").stdout
    assert "moved-block" in box.tfwrap("rules", "--gates").stdout
