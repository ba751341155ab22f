import json
import random

import hcl2
import pytest

from tests.support.files import write_files
from tests.support.rule_fixtures import RULES, engine_for
from tfwrap.base.tools import TERRAFORM
from tfwrap.base.versions import Version
from tfwrap.language import hcl, hcl_outline, json_syntax
from tfwrap.language.json_depth import is_too_deep, load_json
from tfwrap.language.syntax import Opaque, walk
from tfwrap.language.values import UNKNOWN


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
        outline = hcl_outline.outline(path.read_bytes())
        assert outline.broken_at is None, path
        assert ours({}, outline.blocks) == theirs(hcl2.loads(path.read_text(), serialization_options=options)), path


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
        outline = (json_syntax if is_json else hcl_outline).outline(source)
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
                assert all(start <= part.at <= part.end <= end for part in walk(node))
    assert 200 < readable < 2800


@pytest.mark.parametrize(
    ("text", "spans"),
    [
        ("(a + b) * -c", ["(a + b) * -c", "a + b", "a", "b", "-c", "c"]),
        ('"${f(x, y...)}"', ["f(x, y...)", "x", "y...", "y"]),
        ("a.b.*.c[0].d", ["a.b.*.c[0].d", "a.b.*.c[0]", "a.b.*.c", "a.b", "0"]),
        ('c ? "é${x}" : { k = (1) }', ['c ? "é${x}" : { k = (1) }', "c", '"é${x}"', "é", "x", "{ k = (1) }", "k", "1"]),
    ],
)
def test_each_part_knows_its_own_text(text, spans):
    source = f"x = {text}".encode()
    node = hcl.expression(source[4:], 4)
    assert [source[part.at : part.end].decode() for part in walk(node)] == spans


def test_parts_of_a_json_string_are_placed_where_they_are_written():
    source = rb'"\u00e9\n\"${f(\"a\", x.y)}"'
    node = json_syntax.expression(source, 0, frozenset(), json_syntax.Strings.TEMPLATE)
    texts = [source[part.at : part.end] for part in walk(node)]
    assert texts == [source, rb"\u00e9\n\"", rb"f(\"a\", x.y)", rb"\"a\"", b"x.y"]


@pytest.mark.parametrize(
    "value",
    [
        '"a ${"}" /* " */} $${ # not a comment"',
        '<<-EOT\n    "${<<IN\nEOT\nIN\n} }\n  EOT',
        "<<E\r\nE x\r\nE",
        "[ # ]\n  1, // ]\n  2 /* ] */\n]",
        "a <= b /* one\n two */ && c != d",
        "x.*",
        '"%{ if a == "}" }b%{ endif }"',
    ],
)
@pytest.mark.parametrize("ending", ["\n", " \r\n"])
def test_an_argument_ends_where_its_expression_does(value, ending):
    source = f"locals {{\n  a = {value}{ending}  b = 1 # }}\n}}".encode()
    [(_, _, _, _, arguments, _)] = hcl_outline.outline(source).blocks
    assert [source[start:end].decode() for _, start, end in arguments.values()] == [value, "1"]


@pytest.mark.parametrize(
    "text",
    [
        "a {",
        "a {\n}\n}",
        "a = ",
        "a = 1 +",
        "a = (1]",
        'a = "b\n"',
        "a = <<E\nb",
        "a = 1, b = 2",
        "a = b = c",
        "a",
        "/*",
    ],
)
def test_a_file_whose_structure_is_wrong_is_broken(text):
    assert hcl_outline.outline(text.encode()).broken_at is not None


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1e3", 1000),
        ("[1E+2, 25e-1]", [100, 2.5]),
        ('{\n    a = local.b\n    ("c") = 2\n  }', {"a": UNKNOWN, "c": 2}),
        ("[{ a = 1 }][ /* all */ * ].a", UNKNOWN),
    ],
)
def test_a_valid_form_that_the_grammar_refuses_costs_at_most_its_own_expression(tmp_path, text, value):
    files = {"main.tf": f'locals {{\n  x = {text}\n}}\nprovider "null" {{\n  count = 1\n}}\n'}
    engine = engine_for(TERRAFORM, write_files(tmp_path, files))
    assert [finding.rule.id for finding in engine.errors(Version(1, 15, 5))] == ["provider-count"]
    evaluator = engine.context.evaluator
    node = evaluator.root.folder.locals["x"].expression
    assert evaluator.value(node, evaluator.root) == value
    unread = ["main.tf has an expression that tfwrap cannot read"] if isinstance(node, Opaque) else []
    assert [reason for _, reason in engine.unchecked()] == unread
    assert bool(unread) == (value is UNKNOWN)


def test_deep_json_is_refused_before_it_is_decoded():
    assert load_json(b"[" * 100 + b"]" * 100)
    assert not is_too_deep(json.dumps(['"' + "[" * 500] + [[]] * 500).encode())
    with pytest.raises(ValueError, match="nested more than 100 deep"):
        load_json(b"[" * 101 + b"]" * 101)
