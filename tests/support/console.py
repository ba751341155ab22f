"""Generated expressions, and their values by the evaluator and by `terraform console`."""

import base64
import json
import subprocess
from decimal import Decimal
from typing import NamedTuple

from tests.support import binaries
from tests.support.files import world_in, write_files
from tfwrap.base.tools import TERRAFORM
from tfwrap.facts.inputs import Inputs
from tfwrap.language.evaluate import Evaluator
from tfwrap.language.tree import Loader
from tfwrap.language.values import UNKNOWN

REFUSED = "refused"
# Name: type, and the value in terraform.tfvars.
VARIABLES = {
    "n": ("number", '"3"'),
    "big": ("number", "123456789012345678901234567890"),
    "s": ("string", "1.50"),
    "no_string": ("string", "null"),
    "no_list": ("list(string)", "null"),
    "strings": ("list(string)", "[2, 1, true]"),
    "no_strings": ("list(string)", "[]"),
    "numbers": ("list(number)", '["10", 9]'),
    "mixed": ("list(any)", '[1, "a", true]'),
    "nested": ("list(any)", '[{ k = 1 }, { k = "a" }]'),
    "names": ("set(string)", '["b", "a", "b", 10, 9]'),
    "m": ("map(string)", '{ z = 1, 1.0 = "one", 01 = "again", 1e1 : "ten", 1.50 = "half", "e\\u0301" = "x" }'),
    "counts": ("map(number)", '{\n  a = 1 # one\n  "b c" = "2"\n}'),
    "open": ("map(any)", '{ a = [1], b = ["x", 2] }'),
    "o": (
        'object({ s = optional(string, "d"), n = optional(number), l = optional(set(number), [2,1]) })',
        "{ x = 1 }",
    ),
    "anything": ("any", '{ a = [1, "b", { c = null }], (1 + 1) = "${2}" }'),
}
LEAVES = {
    "number": "0 1 2 7 10 1.0 0.5 1e3 2.5e-1 010 9007199254740993 0.1 var.n var.big var.o.n".split(),
    "bool": ["true", "false", '"true"'],
    "string": r""" "a" "b" "" "1" "01" "1.0" "A,b" "\"\u00e9\n" "e\u0301" "$${x}" "$$${x}" "%%{" "\\" """.split()
    + ['" b "', '"a\\r\\n"', "var.o.s", "var.s", "var.no_string", "terraform.workspace", "null"],
    "list": ['["a", "b"]', '["b", "a", "b"]', "[]", "[2, 10]", "null", "var.anything.a", "var.o.l"]
    + "var.strings var.no_strings var.no_list var.numbers var.mixed var.nested var.names".split(),
    "map": ['{ a = "x", "b c" = "y" }', "{}", "{ a = 1 }", "{ null = 1, true = 2, 1.0 = 3 }"]
    + "var.m var.counts var.open var.o var.anything".split(),
}
# Each word in capitals is an expression of that kind. SAME is the kind of the whole, and ANY is any kind.
FOR_EVERY_KIND = [
    "(BOOL ? SAME : SAME)",
    "(BOOL ? SAME : ANY)",
    "(BOOL ? ANY : BOOL ? SAME : SAME)",
    "coalesce(SAME, SAME)",
    "[ANY, SAME][1]",
    "tolist([SAME, SAME])[0]",
    "tomap({ a = SAME, b = SAME }).a",
    "lookup(MAP, STRING, SAME)",
    "try(var.anything.a[NUMBER], SAME)",
    "try(var.m[STRING], var.no_list[0], SAME)",
    "element(LIST, NUMBER)",
    '"${SAME}"',
]
FORMS = {
    "number": [f"NUMBER {operator} NUMBER" for operator in "+-*/%"]
    + ["-(NUMBER)", "length(ANY)", "tonumber(STRING)", "max(NUMBER, STRING)", "min(LIST...)"],
    "bool": [f"NUMBER {operator} NUMBER" for operator in ("<", ">=", "==", "!=")]
    + ["BOOL && BOOL", "BOOL || BOOL", "!(BOOL)", "(ANY) == (ANY)", "contains(LIST, ANY)", "tobool(ANY)"],
    "string": [
        '" ${STRING} - ${NUMBER}${BOOL}"',
        '"$ ${STRING}% $${"',
        '"%{ if BOOL }a%{ endif }"',
        '"a ${~ STRING}"',
        "upper(STRING)",
        "lower(ANY)",
        "trimspace(STRING)",
        "tostring(ANY)",
        "join(STRING, LIST)",
        "replace(STRING, STRING, STRING)",
        'format("%s-%d-%03d%%", ANY, NUMBER, NUMBER)',
        'format("%v", ANY)',
        "(MAP)[STRING]",
    ],
    "list": [f"{function}(LIST)" for function in ("tolist", "toset", "distinct", "compact", "flatten")]
    + [f"{function}(LIST, LIST)" for function in ("concat", "setunion", "setsubtract", "setproduct")]
    + ["[ANY]", "[ANY, ANY]", "[NUMBER, STRING]", "[LIST, LIST]", "[MAP, MAP]", "keys(MAP)", "values(MAP)"]
    + ["range(NUMBER)", "range(NUMBER, NUMBER)", "range(NUMBER, NUMBER, NUMBER)", "slice(LIST, NUMBER, NUMBER)"]
    + ["split(STRING, STRING)", "[for k, v in LIST : [k, v] if BOOL]", '[for k, v in MAP : "${k}=${v}"]'],
    "map": [
        "merge(MAP, MAP)",
        "merge([MAP, null]...)",
        "tomap(MAP)",
        "zipmap(LIST, LIST)",
        "{ for v in LIST : v => ANY }",
        "{ for k, v in LIST : v => k... }",
        "{ (ANY) = ANY, a = ANY }",
        "{\n  a = var.n\n  (STRING) = NUMBER\n}",
    ],
}


class Comparison(NamedTuple):
    known: int  # the values that the binary accepted and the evaluator knew, at least in part
    accepted: int
    wrong: list


def expression(rng, kind=None, depth=3):
    kind = kind or rng.choice(list(LEAVES))
    if depth <= 0 or rng.random() < 0.2:
        return rng.choice(LEAVES[kind])
    text = rng.choice(FOR_EVERY_KIND if rng.random() < 0.3 else FORMS[kind])
    kinds = {"SAME": kind, "ANY": None} | {name.upper(): name for name in LEAVES}
    for word, inner in kinds.items():
        while word in text:
            text = text.replace(word, expression(rng, inner, depth - rng.choice((1, 2))), 1)
    return text


def compare(folder, binary, texts, syntax="tf"):
    _write(folder, texts, syntax)
    world = world_in(folder)
    evaluator = Evaluator(Loader(world).load(TERRAFORM, str(folder)), Inputs(world, str(folder), None))
    known = accepted = 0
    wrong = []
    for index, real in enumerate(_from_console(folder, binary, len(texts))):
        attempt = evaluator.root.folder.locals[f"e{index}"].expression
        encoded, _ = attempt.arguments
        [wrapped] = encoded.arguments
        value = evaluator.value(wrapped, evaluator.root)
        if real != REFUSED:
            accepted += 1
            known += value != [UNKNOWN]
            if not _agrees(value, json.loads(real, parse_float=Decimal)):
                wrong.append(f"{texts[index]}\n  is {real}, and not {value}")
    return Comparison(known, accepted, wrong)


def _write(folder, texts, syntax):
    attempts = {f"e{index}": f'try(jsonencode([{text}]), "{REFUSED}")' for index, text in enumerate(texts)}
    if syntax == "tf":
        main = "locals {\n" + "".join(f"  {name} = {text}\n" for name, text in attempts.items()) + "}\n"
    else:
        main = json.dumps({"locals": {name: f"${{{text}}}" for name, text in attempts.items()}})
    declared = [f'variable "{name}" {{\n  type = {type_}\n}}\n' for name, (type_, _) in VARIABLES.items()]
    given = [f"{name} = {value}\n" for name, (_, value) in VARIABLES.items()]
    write_files(folder, {f"main.{syntax}": main, "variables.tf": "".join(declared), "terraform.tfvars": "".join(given)})


def _from_console(folder, binary, count):
    question = "base64encode(jsonencode([" + ",".join(f"local.e{index}" for index in range(count)) + "]))"
    done = subprocess.run(
        [binary, "console"],
        input=question,
        cwd=folder,
        env=binaries.environment(folder),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr[:3000]
    return json.loads(base64.b64decode(done.stdout.splitlines()[-1].strip('"')))


def _agrees(ours, real):
    if ours is UNKNOWN:
        return True
    if isinstance(ours, list):
        return isinstance(real, list) and len(ours) == len(real) and all(map(_agrees, ours, real))
    if isinstance(ours, dict):
        return isinstance(real, dict) and ours.keys() == real.keys() and all(_agrees(ours[k], real[k]) for k in ours)
    if isinstance(ours, float):
        return Decimal(repr(ours)) == real
    return type(ours) is type(real) and ours == real
