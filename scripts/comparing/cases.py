"""Expressions and small configurations to try on each release. The same seed gives the same cases."""

import itertools
import json
import random
from collections.abc import Iterator
from typing import NamedTuple


class Case(NamedTuple):
    family: str  # what differences are grouped by: a function, an operator or a construct
    text: str  # an expression; or blocks, in which NAME stands for a name of the case's own


def quoted(*texts: str) -> list[str]:
    literals = []
    for text in texts:
        escaped = json.dumps(text, ensure_ascii=False).replace("\\b", "\\u0008").replace("\\f", "\\u000c")
        literals.append(escaped.replace("${", "$${").replace("%{", "%%{"))
    return literals


PRELUDE = 'variable "secret" {\n  default   = "secret"\n  sensitive = true\n}\n'
STRINGS = quoted(
    *["", "a", "Hello World", " a b ", "a,b,,c", "a\nb\r\n", "1", "-1.50", "1e3", "0x1F", "true", "null", "<&>"],
    *[
        "é",
        "e\u0301",
        "ß",
        "İ",
        "€",
        "日本語",
        "👩\u200d👩\u200d👧",
        "🇳🇿",
        "\b\f\t",
        "\u2028",
        "a/b/../c.txt",
        "10_000",
    ],
    *["क्षि", "2020-01-02", "yes", "a: b", "word " * 30],
) + ["var.secret", "tostring(null)"]
NUMBERS = "0 1 2 3 -1 -2 8 16 0.5 -2.5 1.0 0.1 1e3 1e21 1e-7 9007199254740993 18446744073709551616 (1/3)".split()
NUMBERS += ["tonumber(null)", '"2"']
BOOLEANS = ["true", "false", '"true"', "tobool(null)", '(var.secret == "")']
SEQUENCES = [
    *["[]", '["b", "a", "b"]', "[1, 2, 3]", '[1, "a", true]', '["a", null, ""]', "[[1], [], [2, [3]]]", "[null]"],
    *['tolist(["b", "a"])', "tolist([10, 9, 1.5])", 'toset(["b", "a", "B"])', "toset([10, 9])", "toset([])"],
    *['[{ a = 1 }, { a = "x", b = 2 }]', "toset([{ a = 2 }, { a = 1 }])", '[var.secret, "a"]', "[true, false]"],
    *['split(",", var.secret)', '(true ? null : ["a"])', 'slice(tolist(["a"]), 0, 0)', '["1", "2"]'],
]
MAPPINGS = [
    *["{}", '{ a = 1, b = "x" }', "{ a = null }", "{ a = { b = [1] } }", 'tomap({ b = "1", a = "2" })', "tomap({})"],
    *['{ a = ["x", "y"], b = ["x"] }', "{ a = var.secret }", "(true ? null : { a = 1 })", '{ "a b" = 1, "1" = 2 }'],
]
ANYTHING = [*STRINGS, *NUMBERS, *BOOLEANS, *SEQUENCES * 3, *MAPPINGS * 3, "null", "null"]

YAML_SCALARS = (
    "10_000 1_0.5 0x1F -0x1F 0x_1 0o17 +0o17 017 0b11 +1 + - 1e3 .5 1. .inf .nan 1:30 yes No on y ~ null Null '' "
    "2020-01-02 2020-1-2 2020-01-02T03:04:05+01:00 1.10 12345678901234567890 << = !!str|1 !!int|'1' !!binary|YQ== "
    "!x|a &x|a".split()
)
YAML_DOCUMENTS = [
    *(f"a: {scalar.replace('|', ' ')}" for scalar in YAML_SCALARS),
    *(f"{scalar}: a" for scalar in YAML_SCALARS if "|" not in scalar),
    *["", "---", "# only a comment", "a: 1\n---\nb: 2", "a: 1\na: 2", "a: |\n  b\n\n", "a: >-\n  b\n  c", "\ufeffa: 1"],
    *["x: &x {a: 1}\ny: {<<: *x, b: 2}", "x: &x {a: 1}\ny: {a: 2, <<: *x}", "x: &x {a: 1}\ny: {<<: [*x, {b: 2}]}"],
]
JSON_DOCUMENTS = ["null", "1e3", "1.10", '{"a":1,"a":2}', '"\\ud800"', "[1,]", "\ufeff{}", '{"e\u0301":1}', "1 2", "-0"]
TIMES = quoted(
    *["2020-01-02T03:04:05Z", "2020-02-29T23:59:59.5+01:30", "2020-01-02T3:04:05Z", "2020-01-02T03:04:05,5Z"],
    *["2020-01-02t03:04:05z", "2020-01-02T03:04:05+24:00", "2020-01-02", "0001-01-01T00:00:00Z"],
)
PREFIXES = quoted(
    *["10.0.0.0/8", "10.1.2.3/24", "010.001.0.0/16", "0.0.0.0/0", "10.0.0.1/32", "fd00::/48", "::/0"],
    *["::ffff:10.0.0.0/112", "10.0.0.0"],
)
FORMATS = quoted(*"%s %d %v %#v %q %5.2f %e %g %x %t %08d %-5s| %.1s %[1]s%[1]v %% %s-%s %+d %b".split())
PATTERNS = quoted(*r"a . ^ (a)|(b) (?P<n>\w) (?<n>\w) \pL+ (?i)SS \b [[:alpha:]]* \p{Han}".split())
ENCODINGS = quoted("UTF-8", "UTF-16LE", "GBK", "GB18030", "ISO-8859-1", "Shift_JIS", "windows-1252")
BASE64 = quoted("YQ==", "YQ", "", "/w==", "YQ==\n", "ouM=", "gA==")
# By function, the values to try for each parameter where the parameter's type alone would give only errors.
POOLS = {
    "yamldecode": [quoted(*YAML_DOCUMENTS)],
    "jsondecode": [quoted(*JSON_DOCUMENTS)],
    "csvdecode": [quoted("a,b\n1,2", "a\n", "", "a,a\n1,2", 'a\n"x""y"', "a,b\n1", "\ufeffa\n1", "a\r\n1\r\n\r\n")],
    "format": [FORMATS, ANYTHING],
    "formatlist": [FORMATS, ANYTHING],
    "formatdate": [quoted("YYYY-MM-DD hh:mm:ss ZZZ", "EEE, D MMM YY HH AA Z", "ZZZZZ 'at'"), TIMES],
    "timeadd": [TIMES, quoted("1h", "-1.5h", "1d", "0", "100ms")],
    "timecmp": [TIMES, TIMES],
    "regex": [PATTERNS, STRINGS],
    "regexall": [PATTERNS, STRINGS],
    "replace": [STRINGS, quoted("", "a", "/(a)/", "/^/", "/"), quoted("", "$1x", "${1}x")],
    "cidrhost": [PREFIXES, NUMBERS],
    "cidrnetmask": [PREFIXES],
    "cidrsubnet": [PREFIXES, ["0", "4", "8", "40"], NUMBERS],
    "cidrsubnets": [PREFIXES, ["1", "4", "8", "40"], ["4", "8"]],
    "textencodebase64": [quoted("a", "é", "€", "日本語"), ENCODINGS],
    "textdecodebase64": [BASE64, ENCODINGS],
    "base64decode": [BASE64],
    "parseint": [quoted("10", "-ff", "1_0", "0x1", "Z"), ["2", "10", "16", "62"]],
    "uuidv5": [quoted("dns", "url", "6ba7b810-9dad-11d1-80b4-00c04fd430c8"), STRINGS],
    "indent": [["0", "2", "-1"], STRINGS],
    "element": [SEQUENCES, NUMBERS],
    "slice": [SEQUENCES, ["0", "1", "-1"], ["0", "1", "2", "9"]],
    "lookup": [MAPPINGS, quoted("a", "z"), ANYTHING],
    "merge": [[*MAPPINGS, "null"], [*MAPPINGS, "null"]],
    "concat": [SEQUENCES, SEQUENCES],
    "setproduct": [SEQUENCES, SEQUENCES],
    "contains": [SEQUENCES, ['"a"', "1", '"1"', "null", "tostring(null)", "var.secret", "{ a = 1 }"]],
    "range": [NUMBERS[:12], NUMBERS[:12], ["1", "-1", "0.5", "0"]],
}
# Their results depend on more than their arguments.
LEFT_OUT = (
    "abspath",
    "bcrypt",
    "pathexpand",
    "plantimestamp",
    "rsadecrypt",
    "templatefile",
    "timestamp",
    "type",
    "uuid",
)
CONSTRUCTS = {
    "conditional": ("({} ? {} : {})", [BOOLEANS, ANYTHING, ANYTHING]),
    "equality": ("({} == {})", [ANYTHING, ANYTHING]),
    "arithmetic": ("({} {} {})", [NUMBERS, list("+-*/%<"), NUMBERS]),
    "logic": ("({} {} {})", [[*BOOLEANS, "null"], ["&&", "||"], [*BOOLEANS, "null", "[][0]"]]),
    "template": ('"<${{{}}}>"', [ANYTHING]),
    "template-for": ('"%{{ for k, v in {} ~}} ${{k}}=${{v}} %{{ endfor }}"', [SEQUENCES + MAPPINGS]),
    "index": ("({})[{}]", [SEQUENCES + MAPPINGS, ["0", "1", "-1", "0.5", '"0"', '"a"', "null", "var.secret"]]),
    "attribute": ("({}).a", [ANYTHING]),
    "splat": ("({})[*]{}", [ANYTHING, ["", ".a", "[0]"]]),
    "for-tuple": ("[for k, v in {} : {} if {}]", [SEQUENCES + MAPPINGS, ["k", "v"], [*BOOLEANS, "v != null"]]),
    "for-object": ("{{ for k, v in {} : {} => v{} }}", [SEQUENCES + MAPPINGS, ["k", "v", "var.secret"], ["", "..."]]),
    "object-key": ("{{ ({}) = 1 }}", [ANYTHING]),
    "spread": ("{}({}...)", [["max", "concat", "merge", "coalesce"], SEQUENCES]),
}

# Unknown during a plan.
LATER = "substr(timestamp(), 0, 0)"
UNKNOWNS = [LATER, f'"a${{{LATER}}}"', f"[{LATER}]", f"{{ a = {LATER} }}", f'split(",", {LATER})', f"toset([{LATER}])"]
UNKNOWN_USES = [
    *["length({})", "{} == null", "{} != []", "try({}, 1)", "can({})", "coalesce({})", "{}[*]", "keys({})"],
    *["flatten([{}])", "merge({}, {{}})", "concat({}, [])", 'lookup({}, "b", 1)', "true ? 1 == 1 : {} == 1"],
    *['contains({}, "a")', "jsonencode({})", "issensitive({})", "[for v in {} : 1]", "compact({})", "distinct({})"],
]
TYPES = [
    *["string", "number", "bool", "any", "list(string)", "list(any)", "set(string)", "map(string)", "map(any)"],
    *["object({ a = string })", "object({ a = any })", "tuple([any, any])", "list(object({ a = string }))"],
    *[
        "object({ a = optional(string) })",
        'object({ b = optional(string, "z") })',
        "map(object({ c = optional(any) }))",
    ],
    "object({ a = optional(object({ c = optional(number, 1) }), {}) })",
]
DEFAULTS = [
    *["null", '"1"', "1.0", "[]", "{}", '[1, "a"]', "[null]", "{ a = null }", "{ a = 1, z = 2 }", "{ a = {} }"],
    *["[{ a = 1 }, { a = null }]", "{ a = { c = 1 }, b = { c = null } }", "{ a = [], b = [1] }"],
]
REPETITIONS = [
    *["null", "0", '"2"', "1.5", "true", "[]", "{}", "toset([])", 'toset(["a"])', "toset([1])", 'toset(["a", null])'],
    *["{ a = null }", "{ a = var.secret }", "toset([var.secret])", "length(var.secret)", "length([var.secret])"],
    *[
        "(true ? {} : { (var.secret) = 1 })",
        "(true ? 1 : length(var.secret))",
        f"{{ a = {LATER} }}",
        f"length([{LATER}])",
    ],
    *[f"try({{ a = {LATER} }}, {{}})", f"merge({{ a = {LATER} }}, {{}})", '{ for k in [var.secret] : "a" => k }'],
]


def expressions(signatures: dict[str, dict], seed: int, each: int) -> list[Case]:
    """Make cases for each construct, and each function that `metadata functions -json` gave in `signatures`."""
    cases = []
    for name, signature in sorted(signatures.items()):
        if name not in LEFT_OUT and not name.startswith("file") and "::" not in name:
            pools = POOLS.get(name) or _pools_by_type(signature)
            form = name + "(" + ", ".join("{}" for _ in pools) + ")"
            cases += _filled(name, form, pools, seed, each)
    for name, (form, pools) in CONSTRUCTS.items():
        cases += _filled(name, form, pools, seed, each * 2)
    return cases


def _pools_by_type(signature: dict) -> list[list[str]]:
    parameters = list(signature.get("parameters", []))
    if "variadic_parameter" in signature:
        parameters += [signature["variadic_parameter"]] * (1 if parameters else 2)
    by_type = {"string": STRINGS, "number": NUMBERS, "bool": BOOLEANS, "list": SEQUENCES, "set": SEQUENCES}
    by_type["map"] = MAPPINGS
    pools = []
    for parameter in parameters:
        type_ = parameter["type"]
        pools.append(by_type.get(type_ if isinstance(type_, str) else type_[0], ANYTHING))
    return pools


def _filled(family: str, form: str, pools: list[list[str]], seed: int, count: int) -> list[Case]:
    """Every value of a single parameter; else a sample. Each family draws its own numbers, so adding one moves none."""
    rng = random.Random(f"{seed} {family}")
    if len(pools) == 1:
        choices = [(value,) for value in pools[0]]
    else:
        choices = [tuple(map(rng.choice, pools)) for _ in range(count)]
    return [Case(family, form.format(*choice)) for choice in dict.fromkeys(choices)]


def configurations() -> Iterator[Case]:
    """What an expression alone cannot show. Each has an output called NAME."""

    def output(value: str) -> str:
        return f'output "NAME" {{\n  value     = {value}\n  sensitive = true\n}}\n'

    for type_, default in itertools.product(TYPES, DEFAULTS):
        family = "variable-optional" if "optional" in type_ else "variable-type"
        yield Case(family, f'variable "NAME" {{\n  type    = {type_}\n  default = {default}\n}}\n' + output("var.NAME"))
    for argument, value in itertools.product(("count", "for_each"), REPETITIONS):
        call = f'module "NAME" {{\n  source = "./empty"\n  {argument} = {value}\n}}\n'
        yield Case(argument, call + output("[for key, _ in module.NAME : key]"))
    for use, value in itertools.product(UNKNOWN_USES, UNKNOWNS):
        yield Case("unknown", output(use.format(value)))
