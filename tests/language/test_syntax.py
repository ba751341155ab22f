import json
import random
import subprocess

import hcl2
import pytest

from tests import binaries
from tests.rules.fixtures import RULES, engine_for, write_files
from tfwrap.base.tools import TERRAFORM
from tfwrap.language import hcl, json_syntax
from tfwrap.language.syntax import walk
from tfwrap.language.values import UNKNOWN, wholly_known


def test_outlines_agree_with_python_hcl2_on_every_fixture():
    options = hcl2.SerializationOptions(strip_string_quotes=True, with_comments=False)

    def theirs(body):
        found = set()
        for name, value in body.items():
            pending = [((name,), item) for item in value] if isinstance(value, list) else []
            blocks = set()
            for names, item in pending:
                if isinstance(item, dict) and item.get("__is_block__"):
                    blocks.add((names, theirs(item)))
                elif isinstance(item, dict):
                    pending += [((*names, label), inner) for label, inner in item.items()]
            found |= blocks or {name} - {"__is_block__"}
        return frozenset(found)

    def ours(arguments, blocks):
        return frozenset({*arguments, *(((kind, *labels), ours(*body)) for kind, labels, _, _, *body in blocks)})

    paths = sorted(RULES.glob("*/bad/**/*.tf"))
    assert len(paths) > 100
    for path in paths:
        outline = hcl.outline(path.read_bytes())
        assert outline.broken_at is None, path
        assert ours({}, outline.blocks) == theirs(hcl2.loads(path.read_text(), serialization_options=options)), path


def expression(rng, kind, depth):
    def of(kind):
        return expression(rng, kind, depth - 1)

    leaves = {
        "number": ["0", "1", "2", "7", "var.n"],
        "bool": ["true", "false"],
        "string": ['"a"', '" b "', '"\\"\\u00e9\\n"', '"$${x}"', "var.o.s", '"1"'],
        "list": ['["a", "b"]', '["b", "a", "b"]', "var.l", "[]"],
        "map": ['{ a = "x", "b c" = "y" }', "var.m"],
    }
    forms = {
        "number": [
            lambda: f"{of('number')} {rng.choice('+-*')} {of('number')}",
            lambda: f"-({of('number')})",
            lambda: f"length({of(rng.choice(('list', 'map')))})",
            lambda: f"({of('bool')} ? 1 : {of('bool')} ? 2 : {of('number')})",
        ],
        "bool": [
            lambda: f"{of('number')} {rng.choice(('<', '>=', '==', '!='))} {of('number')}",
            lambda: f"{of('bool')} {rng.choice(('&&', '||'))} {of('bool')}",
            lambda: f"!({of('bool')})",
            lambda: f"contains({of('list')}, {of('string')})",
        ],
        "string": [
            lambda: f'" ${{{of("string")}}} - ${{{of("number")}}} "',
            lambda: f"lookup({of('map')}, {of('string')}, {of('string')})",
            lambda: f"upper({of('string')})",
            lambda: f"({of('bool')} ? {of('number')} : {of('string')})",
        ],
        "list": [
            lambda: f"concat({of('list')}, {of('list')})",
            lambda: f"tolist(toset({of('list')}))",
            lambda: f"{rng.choice(('keys', 'values'))}({of('map')})",
            lambda: f"flatten([{of('list')}, [{of('string')}]])",
            lambda: f'[for k, v in {of(rng.choice(("list", "map")))} : "${{k}}=${{v}}" if {of("bool")}]',
        ],
        "map": [
            lambda: f"merge({of('map')}, {of('map')})",
            lambda: f"{{ for v in toset({of('list')}) : v => {of('string')} }}",
            lambda: f"{{ ({of('string')}) = {of('string')} }}",
        ],
    }
    return rng.choice(leaves[kind]) if depth <= 0 or rng.random() < 0.15 else rng.choice(forms[kind])()


@pytest.mark.parametrize("syntax", ["tf", "tf.json"])
def test_known_values_are_the_real_binarys(tmp_path, syntax):
    rng = random.Random(syntax)
    texts = [expression(rng, rng.choice(("number", "bool", "string", "list", "map")), 3) for _ in range(500)]
    variables = (
        'variable "n" {\n  type = number\n  default = "3"\n}\n'
        'variable "l" {\n  type = list(string)\n  default = [2, 1]\n}\n'
        'variable "m" {\n  type = map(string)\n  default = { z = 1 }\n}\n'
        'variable "o" {\n  type = object({ s = optional(string, "d") })\n  default = {}\n}\n'
    )
    outputs = "".join(f'output "o{n}" {{\n  value = {text}\n}}\n' for n, text in enumerate(texts))
    if syntax == "tf.json":
        outputs = json.dumps({"output": {f"o{n}": {"value": f"${{{text}}}"} for n, text in enumerate(texts)}})
    write_files(tmp_path, {"variables.tf": variables, f"main.{syntax}": outputs})
    for args in (["apply", "-auto-approve"], ["output", "-json"]):
        done = subprocess.run(
            [binaries.real("1.15.5"), *args], cwd=tmp_path, env=binaries.environment(tmp_path), capture_output=True
        )
        assert done.returncode == 0, done.stderr[:2000]
    real = json.loads(done.stdout)
    evaluator = engine_for(TERRAFORM, tmp_path).context.evaluator
    known = 0
    for block in evaluator.root.folder.of("output"):
        value = evaluator.value(block.arguments["value"].expression, evaluator.root)
        if wholly_known(value):
            known += 1
            assert value == real[block.name]["value"], texts[int(block.name[1:])]
    assert known > 400


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ('a"b\\c\n${"x"}', 'a"b\\c\nx'),
        ("$${a} ${1}", "${a} 1"),
        ('${ {a = "}"}.a }', "}"),
        ("%{ if true }a%{ endif }", UNKNOWN),
    ],
)
def test_a_json_string_is_a_template(tmp_path, text, value):
    write_files(tmp_path, {"main.tf.json": json.dumps({"locals": {"x": text}})})
    evaluator = engine_for(TERRAFORM, tmp_path).context.evaluator
    assert evaluator.value(evaluator.root.folder.locals["x"].expression, evaluator.root) == value


def test_fuzzed_files_are_read_or_marked_broken():
    rng = random.Random(7)
    paths = sorted(RULES.glob("*/bad/*.tf"))[:60] + sorted(RULES.glob("*/bad/*.tf.json")) * 8
    pieces = [
        b"{",
        b"}",
        b'"',
        b"${",
        b"%{",
        b"<<E\n",
        b"[",
        b"]",
        b"(",
        b"\n",
        b"\xff",
        b"\0",
        b",",
        b"?",
        b".*",
        b"1e",
        b"-",
    ]
    readable = 0
    for _ in range(3000):
        path = rng.choice(paths)
        source = bytearray(path.read_bytes())
        for _ in range(rng.randint(1, 2)):
            at = rng.randrange(len(source) + 1)
            source[at : at + rng.randint(0, 2)] = rng.choice(pieces)
        source = bytes(source)
        is_json = path.suffix == ".json"
        outline = (json_syntax if is_json else hcl).outline(source)
        readable += outline.broken_at is None
        for block in (blocks := list(outline.blocks)):
            blocks += block[5]
            for _, start, end in block[4].values():
                text = source[start:end]
                node = (
                    json_syntax.expression(text, start, frozenset(), json_syntax.Strings.TEMPLATE)
                    if is_json
                    else hcl.expression(text, start)
                )
                assert all(start <= part.at <= end for part in walk(node))
    assert 200 < readable < 2800
