import json
import random

import yaml

from tests.rules.detectors.changes import TERRAFORM, run
from tests.support.files import write_files
from tests.support.rule_fixtures import engine_for
from tfwrap.base.versions import parse_version
from tfwrap.rules.detectors.yaml_documents import plain_scalars, structural_lines

DOCUMENTS = [
    "a: 10_000",
    "a: 10_000 # comment",
    "a: 1 # not 10_000",
    "\ufeffa: 10_000\r\n",
    "- 1_0",
    "- - a: -0x1F",
    "1_0: a",
    "a: [1, 2_0]",
    "a: {b: 2_0, c: 1}",
    "a: &x 1_0",
    "a: '10_000'",
    'a: "x\n  1_0\n  y"',
    "a: it's 1_0\nb: 2_0",
    "a: !!str 10_000",
    "a: version 1_0",
    "a: x, 1_0",
    "a: 1_0.5",
    "a: _10",
    "a: 0x1F",
    "a: |\n  b: 1_0\n\n  - 2_0",
    "- a: >-\n    1_0\n  b: 2_0",
    "- |\n  1_0\n- 1",
]


def test_a_yaml_document_is_reported_exactly_when_the_two_releases_decode_it_differently(tmp_path):
    folders = []
    for index, document in enumerate(DOCUMENTS):
        files = {"main.tf": 'output "a" {\n  value = yamldecode(file("a.yaml"))\n}\n', "a.yaml": document}
        folders.append(write_files(tmp_path / str(index), files))
    every = f'jsonencode([for n in range({len(DOCUMENTS)}) : yamldecode(file("${{n}}/a.yaml"))])\n'
    old, new = (
        json.loads(json.loads(run(release, tmp_path, "console", stdin=every).stdout)) for release in ("1.9.8", "1.10.0")
    )
    differing = [document for document, before, after in zip(DOCUMENTS, old, new, strict=True) if before != after]
    reported = []
    for document, folder in zip(DOCUMENTS, folders, strict=True):
        crossed = engine_for(TERRAFORM, folder).crossed(parse_version("1.9.8"), parse_version("1.10.0"))
        if [finding.rule.id for finding in crossed] == ["yaml-number"]:
            reported.append(document)
    assert reported == differing
    assert 0 < len(differing) < len(DOCUMENTS)


def test_the_plain_scalars_of_generated_yaml_are_those_that_a_parser_finds():
    rng = random.Random(7)
    words = ["1_0", "a", "a: 1_0", "x\n1_0\n", "# 1_0", "it's", 7, "[1_0]"]

    def value(depth):
        kind = rng.choice(["word", "list", "map"]) if depth else "word"
        if kind == "list":
            return [value(depth - 1) for _ in range(rng.randint(1, 3))]
        return {name: value(depth - 1) for name in rng.sample("kmp", 2)} if kind == "map" else rng.choice(words)

    for _ in range(300):
        style = {"default_flow_style": rng.choice([False, None]), "default_style": rng.choice([None, None, "|"])}
        text = yaml.safe_dump({"top": value(3)}, width=1000, **style).replace("'1_0'", "1_0")
        scalars = [event for event in yaml.parse(text) if isinstance(event, yaml.ScalarEvent)]
        expected = sum(event.value == "1_0" and event.style is None for event in scalars)
        assert sum(plain_scalars(line).count("1_0") for _, line in structural_lines(text)) == expected, text
