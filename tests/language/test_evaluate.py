"""The evaluator alone. test_console.py checks the same code against real binaries."""

import random

import hcl2
import pytest

from tests.support.files import write_files
from tests.support.rule_fixtures import engine_for
from tfwrap.base.tools import OPENTOFU, TERRAFORM
from tfwrap.language import hcl
from tfwrap.language.calculate import constant
from tfwrap.language.declared_types import converter
from tfwrap.language.values import UNKNOWN
from tfwrap.language.variable_files import NotData, read_data, read_value


def parsed(text):
    return hcl.expression(text.encode(), 0)


def evaluator_for(folder, files, args=("plan",), env=None, tool=TERRAFORM):
    return engine_for(tool, write_files(folder, files), list(args), env).context.evaluator


def local(evaluator, name):
    return evaluator.value(evaluator.root.folder.locals[name].expression, evaluator.root)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1 + 2 * 3 - -1", 8),
        ("9007199254740993 + 1", 9007199254740994),
        ("7 % 4 + 6 / 3", 5),
        ("1.0 == 1", True),
        ('1 == "1"', False),
        ("false ? 1 : true ? 2 : 3", 2),
        ('"${1.50}-${true}"', "1.5-true"),
        ('"e\\u0301"', "\u00e9"),
        ('"$${a}"', "${a}"),
        ('true ? 1 : "a"', "1"),
        ('true ? [1, 2] : ["a"]', ["1", "2"]),
        ('true ? [1, 2] : ["a", 3]', ["1", 2]),
        ('tolist([{ k = 1 }, { k = "a" }])', [{"k": "1"}, {"k": "a"}]),
        ('true ? ["b", "a", "b"] : toset(["c"])', ["a", "b"]),
        ("toset([10, 9, 10])", [9, 10]),
        ('toset([10, "9"])', ["10", "9"]),
        ("{ 1.0 = 1, null = 2, (1 + 1) = 3 }", {"1": 1, "null": 2, "2": 3}),
        ('{ for k, v in ["a", "b", "a"] : v => k... }', {"a": [0, 2], "b": [1]}),
        ("[for k, v in { b = 1, a = 2 } : k if v > 0]", ["a", "b"]),
        ("[for v in [{ a = 1 }, {}, null] : try(v.a, 0)]", [1, 0, 0]),
        ("merge([{ a = 1 }, null, { a = 2 }]...)", {"a": 2}),
        ('format("%s-%02d", "a", 3)', "a-03"),
        ("range(3, 0)", [3, 2, 1]),
        ('coalesce("", null, 1)', "1"),
        ("length([a.b, a.c])", 2),
        ("keys({ a = a.b })", ["a"]),
    ],
)
def test_a_plain_expression_has_its_value(text, value):
    assert repr(constant(parsed(text))) == repr(value)


@pytest.mark.parametrize(
    "text",
    [
        "0.1 + 0.2",
        "1 / 3",
        "-0",
        "0.12345678901234567890",
        'tonumber("1_0")',
        'tonumber(" 1")',
        "true ? 1 : a.b",
        'true ? "a" : {}',
        'true ? ["b", "a"] : a.b',
        "try(length([a.b]), 0)",
        'length("é")',
        'element(["a", "b"], -1)',
        '{ for v in ["a", "a"] : v => v }',
        'toset(["a"])[0]',
        "length()",
        "timestamp()",
        "[for a in range(1000) : [for b in range(1000) : b]]",
    ],
)
def test_what_is_not_certain_is_unknown(text):
    assert constant(parsed(text)) is UNKNOWN


@pytest.mark.parametrize(
    ("type_", "given", "value"),
    [
        ("string", "1.50", "1.5"),
        ("number", '"010"', 10),
        ("set(string)", '["b", 1, "b"]', ["1", "b"]),
        ("list(any)", '[1, "a"]', ["1", "a"]),
        ("map(list(any))", '{ a = [1], b = ["x"] }', {"a": ["1"], "b": ["x"]}),
        ('object({ a = optional(string, "d"), b = optional(bool) })', "{ a = null, c = 1 }", {"a": "d", "b": None}),
        ("tuple([string, number])", '[1, "2"]', ["1", 2]),
        ("map(set(object({})))", "{ a = [{}] }", {"a": UNKNOWN}),
        ("number", "[]", UNKNOWN),
    ],
)
def test_a_variable_takes_its_declared_type(type_, given, value):
    assert repr(converter(parsed(type_))(constant(parsed(given)))) == repr(value)


def test_the_last_source_of_a_variable_wins(tmp_path):
    files = {"main.tf": 'variable "v" {\n  default = "default"\n}\nlocals {\n  v = var.v\n}\n', "named.tfvars": "v = 5"}
    env = {"TF_VAR_v": "1"}
    assert local(evaluator_for(tmp_path, files), "v") == "default"
    assert local(evaluator_for(tmp_path, {}, env=env), "v") == "1"
    assert local(evaluator_for(tmp_path, {"terraform.tfvars": "\ufeff# v = 0\r\nv = 2\r\n"}, env=env), "v") == 2
    assert local(evaluator_for(tmp_path, {"terraform.tfvars.json": '{"\\u0076": 3}'}), "v") == 3
    assert local(evaluator_for(tmp_path, {"a.auto.tfvars": "v = 4", "b.auto.tfvars": "vv = 0"}), "v") == 4
    assert local(evaluator_for(tmp_path, {}, ["plan", "-var=v=6", "-var-file=named.tfvars"]), "v") == 5
    assert local(evaluator_for(tmp_path, {}, ["plan", "-var-file=named.tfvars", "-var=v=6"]), "v") == "6"
    for args in (["validate"], ["test"], ["plan", "-var-file=absent.tfvars"]):
        assert local(evaluator_for(tmp_path, {}, args), "v") is UNKNOWN
    assert local(evaluator_for(tmp_path, {"c.auto.tfvars": "v = [1"}), "v") is UNKNOWN


def test_only_the_value_that_is_asked_for_is_read(tmp_path, monkeypatch):
    monkeypatch.setattr(hcl, "expression", lambda *_: pytest.fail("the parser was used"))
    files = {
        "main.tf": 'variable "v" {}\nlocals {\n  v = var.v\n}\n',
        "terraform.tfvars": 'other = 1 + 1\nv = { a = [1, "b"], c = <<E\n}\nE\n}\n',
    }
    assert local(evaluator_for(tmp_path, files), "v") == {"a": [1, "b"], "c": UNKNOWN}


def data(rng, depth):
    if depth == 0 or rng.random() < 0.3:
        return rng.choice(["1", "-2", "0.5", "true", "null", '"a"', '"é \\" # ] ,"', '"$"'])
    gap = rng.choice(["", " ", "\n", " # ]\n", " /* } */ ", "\r\n"])
    items = [data(rng, depth - 1) for _ in range(rng.randrange(4))]
    if rng.random() < 0.5:
        return "[" + gap + f",{gap}".join(items) + rng.choice(["", ","] if items else [""]) + gap + "]"
    keys = rng.sample(["a", "b-c", '"d e"', "_f"], len(items))
    members = [f"{key} {rng.choice('=:')} {item}" for key, item in zip(keys, items, strict=True)]
    return "{" + gap + rng.choice([", ", "\n", ",\n"]).join(members) + gap + "}"


def test_plain_data_is_read_as_both_parsers_read_it():
    rng = random.Random(1)
    options = hcl2.SerializationOptions(strip_string_quotes=True, with_comments=False)
    for _ in range(300):
        text = data(rng, 3)
        assert repr(read_data(text)) == repr(constant(parsed(text))), text
        if "\\" not in text and "\r" not in text and "/*" not in text:
            assert read_data(text) == hcl2.loads(f"x = {text}\n", serialization_options=options)["x"], text


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("[3 -2]", [1]),
        ("[3\n-2]", [1]),
        ("[[1], [2]][1]", [2]),
        ("{ a = [1][0] }", {"a": 1}),
        ("{ a = true ? 1 : 2 }", {"a": 1}),
        ("[for v in [1] : v]", [1]),
        ('{ ("a") = "${1}b" }', {"a": "1b"}),
        ("{ a = 1 }.a", 1),
        ("[" * 500 + "]" * 500, UNKNOWN),
        ("", UNKNOWN),
    ],
)
def test_what_only_looks_like_data_goes_to_the_parser(text, value):
    with pytest.raises(NotData):
        read_data(text)
    assert read_value(text.encode()) == value


CHILD = 'variable "names" {}\nresource "null_resource" "r" {\n  for_each = toset(var.names)\n}\n'


def test_one_instance_of_a_call_sees_its_own_each(tmp_path):
    root = 'module "m" {\n  source = "./m"\n  for_each = { a = ["x"], b = ["y", "z"] }\n  names = each.value\n}\n'
    evaluator = evaluator_for(tmp_path, {"main.tf": root, "m/main.tf": CHILD})
    scopes = [evaluator.instance(evaluator.root, "m", key) for key in ("a", "b", None)]
    keys = [evaluator.keys(scope.folder.named("resource", "null_resource", "r"), scope) for scope in scopes]
    assert keys == [["x"], ["y", "z"], None]


def test_an_escaping_block_gives_a_module_its_inputs(tmp_path):
    root = 'module "m" {\n  source = "./m"\n  _ {\n    names = [terraform.workspace]\n  }\n}\n'
    evaluator = evaluator_for(tmp_path, {"main.tf": root, "m/main.tf": CHILD}, env={"TF_WORKSPACE": "blue"})
    scope = evaluator.root.child("m")
    assert evaluator.keys(scope.folder.named("resource", "null_resource", "r"), scope) == ["blue"]


@pytest.mark.parametrize(
    ("setting", "keys"),
    [
        ("", [None]),
        ('count = "2"', [0, 1]),
        ("count = 1.5", None),
        ("for_each = { b = a.b, a = 1 }", ["a", "b"]),
        ('for_each = ["a"]', None),
        ("lifecycle {\n    enabled = false\n  }", []),
        ("lifecycle {\n    enabled = true\n  }", [None]),
        ("lifecycle {\n    enabled = a.b\n  }", None),
    ],
)
def test_instance_keys(tmp_path, setting, keys):
    evaluator = evaluator_for(tmp_path, {"main.tf": f'resource "a" "b" {{\n  {setting}\n}}\n'}, tool=OPENTOFU)
    [resource] = evaluator.root.folder.blocks
    assert evaluator.keys(resource, evaluator.root) == keys


@pytest.mark.parametrize(
    "form", ["[local.l%d, local.l%d]", "tolist([local.l%d, local.l%d])", '"${local.l%d}${local.l%d}"']
)
def test_a_value_that_doubles_at_each_step_is_given_up_on(tmp_path, form):
    lines = "".join(f"  l{n + 1} = {form % (n, n)}\n" for n in range(60))
    files = {"main.tf": f'locals {{\n  l0 = "a"\n{lines}  flat = flatten([local.l60, [[]]])[0]\n}}\n'}
    assert local(evaluator_for(tmp_path, files), "flat") is UNKNOWN
