"""`explain` names the feature that a release lacks."""

import pytest

from tests.support import binaries
from tests.support.rule_fixtures import gate_examples


def failure(box, gate, release, *flags):
    example = gate_examples()[gate]
    box.write(example.get("files", {}))
    done = box.run(binaries.real(release), *example["args"], *flags, status=None)
    assert done.returncode
    return done.stdout + done.stderr


def named(answer):
    return [line.partition(":")[0] for line in answer.splitlines() if line and not line.startswith(" ")]


@pytest.mark.parametrize(
    ("gate", "release", "flags"),
    [
        ("import-block", "1.3.9", []),
        ("variable-ephemeral", "1.9.8", []),
        ("variable-ephemeral", "1.9.8", ["-json"]),
        ("terraform-data", "1.3.9", []),
        ("function-issensitive", "1.5.7", ["-json"]),
        ("function-list", "1.15.5", []),
        ("flag-concise", "1.15.5", []),
        ("command-query", "1.9.8", []),
    ],
)
def test_from_the_words_alone(box, gate, release, flags):
    answer = box.tfwrap("explain", input=failure(box, gate, release, *flags), cwd=box.root).stdout
    assert named(answer) == [gate]
    assert "available in: " in answer


def test_from_the_line_that_the_error_names(box):
    output = failure(box, "validation-other-references", "1.5.7")
    answer = box.tfwrap("explain", "--version", "1.5", input=output).stdout
    assert named(answer) == ["validation-other-references"]
    assert "here: main.tf:" in answer


def test_a_release_that_has_the_feature_is_not_blamed(box):
    output = failure(box, "function-issensitive", "1.5.7")
    answer = box.tfwrap("explain", "--version", "1.9.8", input=output, status=1).stdout
    assert "Other releases have it from function-issensitive" in answer
