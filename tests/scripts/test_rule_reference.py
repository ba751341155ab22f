import runpy

from tests.support import binaries

SCRIPTS = binaries.CHECKOUT / "scripts"


def test_the_rule_reference_is_current():
    lines = runpy.run_path(str(SCRIPTS / "rule-reference"))["reference"]()
    assert (binaries.CHECKOUT / "docs/reference/rule-reference.md").read_text() == "\n".join(lines) + "\n", (
        "run scripts/rule-reference"
    )
