"""Puts a rule's fixture in each setting that may make it harmless, and compares the engine with a real binary.

A false stop is a command that the engine stops, while the binary neither fails nor shows the rule's symptom.
scripts/disarm runs every case; the tests run a sample.

The settings:

- Each command: every command that the rule stops, and `plan` with `-target` or `-refresh=false`.
- No instances: `count = 0` on the block, on each module call, or on a module around the whole fixture.
- Unused value: the expression in `try`, a branch not taken, an empty loop, an unused local or input, and others.
- Code that is not run: the expression in a `connection`, a provisioner, a `check` or an error message.
- Already in the state: after an `apply` of `ok/`, or of `bad/` by a release without the fault.
- Constants: the root module's plain variables as locals, which validation knows.
- Override: the argument replaced by an override file, or moved into one.
- Elsewhere: the fixture in JSON, or as a child module.
"""

import json
import os
import re
import shlex
import tempfile
from pathlib import Path
from typing import NamedTuple

from tests.support import binaries
from tests.support.files import write_files
from tests.support.rule_fixtures import MAY_FAIL, RULES, can_run, catalogue, gate_examples, replay
from tfwrap.language.blocks import Block, File
from tfwrap.language.folder import fill_in
from tfwrap.language.json_syntax import Strings, strings_in
from tfwrap.language.syntax import Conditional, FunctionCall, Object, Reference, Splat, Tuple
from tfwrap.language.values import wholly_known
from tfwrap.language.variable_files import read_value

COMMANDS = {
    "init": ["init"],
    "get": ["get"],
    "validate": ["validate"],
    "plan": ["plan", "plan -refresh=false", "plan -target=null_resource.elsewhere"],
    "plan-destroy": ["plan -destroy"],
    "refresh": ["plan -refresh-only"],
    "console": ["console"],
    "graph": ["graph"],
    "providers": ["providers"],
    "test": ["test"],
    "destroy": ["destroy -auto-approve"],
    "apply": ["apply -auto-approve"],
}
REPEATABLE = ("resource", "data", "module", "ephemeral", "action")
EVALUATING = ("resource", "data", "module", "ephemeral", "output", "locals")
META_ARGUMENTS = ("count", "for_each", "depends_on", "provider", "providers", "source", "version")

# Where an expression, written as EXPR, is computed but not used, or is not computed at all.
UNUSED = {
    "try": "try(EXPR, null)",
    "can": "can(EXPR)",
    "branch-not-taken": "true ? null : EXPR",
    "empty-loop": "[for unused in [] : EXPR]",
    "filtered-out": "[for unused in [1] : EXPR if false]",
    "short-circuit": "false && EXPR == null",
    "other-element": '["kept", EXPR][0]',
    "other-attribute": '{ kept = "kept", unused = EXPR }.kept',
    "coalesce": 'coalesce("kept", jsonencode(EXPR))',
    "lookup-default": 'lookup({ a = "kept" }, "a", EXPR)',
    "length": "length([EXPR])",
}
HOSTS = {
    "unused-local": "locals {\n  host = EXPR\n}\n",
    "unused-input": 'module "host" {\n  source = "./host"\n  unused = EXPR\n}\n',
    "no-instances": "HOST {\n  count = 0\n  INPUT = { a = jsonencode(EXPR) }\n}\n",
    "unused-connection": "HOST {\n  connection {\n    host = jsonencode(EXPR)\n  }\n}\n",
    "replaced-connection": (
        "HOST {\n  connection {\n    host = jsonencode(EXPR)\n  }\n"
        '  provisioner "local-exec" {\n    command = "true"\n    connection {\n      host = "a"\n    }\n  }\n}\n'
    ),
    "provisioner": (
        'HOST {\n  provisioner "local-exec" {\n    command = "true"\n    environment = {A=jsonencode(EXPR)}\n  }\n}\n'
    ),
    "check": 'check "host" {\n  assert {\n    condition = jsonencode(EXPR) != ""\n    error_message = "No."\n  }\n}\n',
    "error-message": (
        "HOST {\n  lifecycle {\n    precondition {\n"
        '      condition = path.module != ""\n      error_message = jsonencode(EXPR)\n    }\n  }\n}\n'
    ),
}


class Subject(NamedTuple):
    """A rule, with a fixture that shows it on one binary."""

    rule: object
    tool: object
    version: object
    binary: Path
    healthy: Path | None  # a binary without the fault
    files: dict
    steps: list


class Case(NamedTuple):
    subject: Subject
    setting: str
    files: dict
    steps: list

    def __str__(self):
        subject = self.subject
        return f"{subject.rule.id} / {self.setting} / {subject.tool.command} {subject.version}"


class Outcome(NamedTuple):
    ran: bool  # the binary is not asked where the engine stops nothing
    false_stops: list


def error_rules():
    """The error rules, and one gate for each shape of trigger: `startswith` would only repeat `endswith`."""
    rules = [rule for rule in catalogue().rules if rule.severity == "error" and rule.trigger and not rule.flaky]
    shapes = {}
    for gate in catalogue().gates:
        example = gate_examples()[gate.id]
        if gate.severity == "error" and "files" in example and "unrunnable" not in example:
            shapes.setdefault((tuple(gate.commands), _shape(gate.trigger)), gate)
    return [rule for rule in rules if not rule.only_when_crossed] + list(shapes.values())


def _shape(triggers):
    text = json.dumps(triggers)
    return re.sub(r'"(call|argument|backend)": ("[^"]*"|\[[^]]*\])|backend\.\w+', "", text)


def subjects(rule, *, oldest=False):
    """On the newest affected binary of each tool, or the oldest. Terraform comes first."""
    installed = binaries.installed()
    if rule.kind == "gate":
        example = gate_examples()[rule.id]
        files = {name: text.encode() for name, text in example["files"].items()}
        steps = list(dict.fromkeys(["terraform init", shlex.join(["terraform", *example["args"]])]))
        usable = [key for key in installed if key[1].line >= (0, 13)]
    else:
        files = _files_in(RULES / rule.id / "bad")
        steps = list(rule.fixture["steps"])
        usable = [key for key in installed if can_run(rule, *key)]
    affected = {}
    for tool, version in usable:
        if rule.affects(tool, version) and not version.pre and not (oldest and tool in affected):
            affected[tool] = version
    for tool, version in reversed(affected.items()):
        healthy = [installed[key] for key in usable if key[0] == tool and not rule.affects(*key)]
        yield Subject(rule, tool, version, installed[tool, version], healthy[0] if healthy else None, files, steps)


def _files_in(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def cases(subject):
    files, steps = subject.files, subject.steps
    yield Case(subject, "each-command", files, _with_commands(subject, steps, COMMANDS))
    everyday = _with_commands(subject, steps, ("validate", "plan"))
    for setting, changed in _settings(subject, _first_stop(subject)):
        if changed and changed != files:
            yield Case(subject, setting, changed, everyday)
    yield from _state_cases(subject)


def _with_commands(subject, steps, operations):
    """Harm that is silent shows only in the fixture's own steps. A failure can be looked for in any command."""
    if subject.rule.harm == "silent":
        return steps
    *earlier, last = [step.removeprefix(MAY_FAIL) for step in steps]
    extra = []
    for operation in operations:
        if operation in subject.rule.commands:
            extra += [f"terraform {line}" for line in COMMANDS[operation][: None if operations is COMMANDS else 1]]
    environment = last.partition("terraform ")[0]
    extra = [environment + line for line in extra if environment + line not in (*earlier, last)]
    return [MAY_FAIL + step for step in (*earlier, last, *extra)]


def _state_cases(subject):
    if subject.rule.kind == "gate" and "init" in subject.rule.commands:
        return
    steps = _with_commands(subject, subject.steps, ("plan", "plan-destroy", "refresh", "destroy"))
    if any("apply" in step for step in subject.steps[:-1]):
        yield Case(
            subject, "empty-state", subject.files, [step for step in steps[:-1] if "apply" not in step] + steps[-1:]
        )
        return
    applied = "init >/dev/null && BINARY apply -auto-approve"
    if subject.healthy:
        before = f"BINARY {applied}".replace("BINARY", str(subject.healthy))
        yield Case(subject, "applied-by-another-release", subject.files, [f"{before} && rm -rf .terraform", *steps])
    if subject.rule.kind != "gate":
        near_miss = {f".before/{name}": text for name, text in _files_in(RULES / subject.rule.id / "ok").items()}
        before = f"cd .before && BINARY {applied} -state=../terraform.tfstate".replace("BINARY", "$TERRAFORM")
        yield Case(subject, "already-in-state", subject.files | near_miss, [before, *steps])


def _first_stop(subject):
    needs_binary = subject.rule.fixture.get("needs_binary")
    for step in _replay(subject, subject.files, subject.steps, subject.binary if needs_binary else None):
        for finding in step.findings.get(subject.version, ()):
            if finding.severity == "error":
                return finding.hit
    return None


def _settings(subject, hit):
    files = subject.files
    yield "json", _as_json(files)
    yield "child-module", _wrapped(files, "")
    yield "empty-module", _wrapped(files, "count = 0")
    yield "empty-calls", _each_block(files, "module", _without_instances)
    yield "no-outputs", _each_block(files, "output", lambda block: (block.start, block.end, ""))
    yield "constants", _with_constants(files)
    if hit is None or hit.block is None or hit.block.file.is_json or _name_of(hit.block.file) not in files:
        return
    top = hit.block.top
    if top.type in (*REPEATABLE, "import") and (hit.argument is None or hit.argument is not top.repetition):
        yield "no-instances", _edited(files, top.file, _without_instances(top))
    if hit.argument and hit.block is top and top.type in (*EVALUATING, "variable", "provider"):
        yield from _overrides(files, hit.argument)
    is_value = isinstance(hit.node, FunctionCall | Splat | Conditional | Reference)
    if is_value and top.type in EVALUATING and hit.argument.name not in META_ARGUMENTS:
        yield from _moved_expression(subject, hit.argument)


def _with_constants(files):
    """Each plain variable of the root module becomes a local, which is known during validation too."""
    source = files.get("main.tf")
    if source is None:
        return None
    (file,) = _parsed({"main.tf": source})
    plain = [block for block in file.blocks if block.type == "variable" and list(block.arguments) == ["default"]]
    edits = []
    for block in plain:
        edits.append((block.start, block.end, f"locals {{\n  {block.name} = {block.text_of('default').decode()}\n}}"))
    source = _edited(files, file, *edits)["main.tf"]
    for block in plain:
        source = re.sub(rf"\bvar\.({block.name})\b".encode(), rb"local.\1", source)
    return files | {"main.tf": source}


def _name_of(file):
    return os.path.normpath(file.path).rpartition("/work/")[2]


def _edited(files, file, *edits):
    source = file.source
    for start, end, text in sorted(edits, reverse=True):
        source = source[:start] + text.encode() + source[end:]
    return files | {_name_of(file): source}


def _parsed(files):
    parsed = [File(f"/work/{name}", source) for name, source in files.items() if name.endswith(".tf")]
    fill_in(parsed, {})
    return parsed


def _each_block(files, type_, edit):
    for file in _parsed(files):
        if "/" not in _name_of(file):
            files = _edited(files, file, *(edit(block) for block in file.blocks if block.type == type_))
    return files


def _without_instances(block: Block):
    if block.repetition:
        empty = "0" if block.repetition.name == "count" else "{}"
        return block.repetition.value_start, block.repetition.end, empty
    opening = block.file.source.index(b"{", block.start) + 1
    inside = block.file.source[opening : block.end - 1].decode()
    setting = "for_each = {}" if block.type == "import" else "count = 0"
    return opening, block.end - 1, f"\n  {setting}\n{inside}\n"


def _wrapped(files, setting):
    """The whole fixture as a child module. Files that are read by name stay where the root finds them."""
    wrapped = {f"wrapped/{name}": source for name, source in files.items()}
    kept = {name: source for name, source in files.items() if not re.search(r"\.(tf|tofu)(\.json)?$", name)}
    return wrapped | kept | {"main.tf": f'module "wrapped" {{\n  source = "./wrapped"\n  {setting}\n}}\n'.encode()}


def _overrides(files, argument):
    block = argument.block
    name = os.path.join(os.path.dirname(_name_of(block.file)), "z_override.tf")
    header = " ".join([block.type, *map(json.dumps, block.labels)])

    def override(value):
        return {name: f"{header} {{\n  {argument.name} = {value}\n}}\n".encode()}

    harmless = {"count": "1", "for_each": "{ a = 1 }"}.get(argument.name, "null")
    yield "overridden", files | override(harmless)
    original = _edited(files, block.file, (argument.value_start, argument.end, harmless))
    yield "in-override", original | override(argument.text.decode())


def _moved_expression(subject, argument):
    file = argument.block.file
    has_own_resource = subject.version.line >= (1, 4)  # which starts no provider
    host = 'resource "terraform_data" "host"' if has_own_resource else 'resource "null_resource" "host"'
    in_resource = "HOST {\n  INPUT = { a = jsonencode(%s) }\n}\n"
    child = {os.path.join(os.path.dirname(_name_of(file)), "host/main.tf"): b'variable "unused" {}\n'}
    for setting, text in (HOSTS | {name: in_resource % text for name, text in UNUSED.items()}).items():
        text = text.replace("HOST", host).replace("INPUT", "input" if has_own_resource else "triggers")
        added = len(file.source), len(file.source), "\n" + text.replace("EXPR", f"({argument.text.decode()}\n)")
        changed = _edited(subject.files, file, (argument.value_start, argument.end, "null"), added)
        yield f"value-{setting}", changed | child


def _as_json(files):
    converted = dict(files)
    for file in _parsed(files):
        name = _name_of(file)
        del converted[name]
        converted[f"{name}.json"] = json.dumps(_json_blocks(file.blocks), indent=2).encode()
    return converted


def _json_blocks(blocks):
    by_type = {}
    for block in blocks:
        body = {name: _json_value(argument) for name, argument in block.arguments.items()} | _json_blocks(block.blocks)
        for label in reversed(block.labels):
            body = {label: body}
        by_type.setdefault(block.type, []).append(body)
    return by_type


def _json_value(argument):
    block = argument.block
    strings = strings_in(block.type, block.depth, argument.name)

    def text(node):
        return block.file.source[node.at : node.end].decode()

    node = argument.expression
    if strings is Strings.EXPRESSION and isinstance(node, Tuple):
        return [text(item) for item in node.items]
    if strings is Strings.EXPRESSION and isinstance(node, Object):
        return {text(key): text(value) for key, value in zip(node.keys, node.values, strict=True)}
    if strings is Strings.EXPRESSION:
        return argument.text.decode()
    value = read_value(argument.text)
    if wholly_known(value) and not re.search(rb"[(?]|\$\{|\bfor\b", argument.text):
        return value
    return "${" + argument.text.decode() + ("\n}" if b"<<" in argument.text else "}")


def _replay(subject, files, steps, binary):
    with tempfile.TemporaryDirectory() as folder:
        write_files(folder, files)
        return replay(subject.rule, subject.tool, folder, steps, [subject.version], binary)


def run(case):
    subject = case.subject
    rule, version = subject.rule, subject.version
    steps = case.steps
    reads_leftovers = rule.fixture.get("needs_binary") or not all("terraform " in step for step in steps)
    if not reads_leftovers:
        stopped = [step.stopped(version) for step in _replay(subject, case.files, steps, None)]
        if not any(stopped):
            return Outcome(False, [])
        own = len(subject.steps)
        steps = steps[:own] + [step for step, stops in zip(steps[own:], stopped[own:], strict=True) if stops]
    done = _replay(subject, case.files, steps, subject.binary)
    if rule.harm == "silent" and (any(step.status for step in done) or re.search(rule.symptom, done[-1].output)):
        return Outcome(True, [])
    return Outcome(
        True, [step.text.removeprefix(MAY_FAIL) for step in done if step.stopped(version) and not step.status]
    )
