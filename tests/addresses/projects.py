"""Seeded projects in two versions: the one that was applied, and the one that has been edited since.

TFWRAP_TEST_SEEDS=N runs the tests that use them on N projects.
"""

import copy
import json
import re
import shutil
import subprocess
from dataclasses import dataclass, field

from tests.support import binaries
from tests.support.files import write_files

REPEATS = [None, None, None, 2, 2, ("a", "b"), ("0", "1"), ("eu-1", "eu-2", "us")]
NAMES = ["web", "web_a", "db", "net", "app", "dns", "log"]


@dataclass(eq=False)
class Thing:
    kind: str  # resource, tls (a resource whose provider has settings), data, local or module
    name: str
    repeat: object = None  # None, a count, or a tuple of keys
    uses: list = field(default_factory=list)  # (thing, how): what its value refers to
    waits: list = field(default_factory=list)  # its depends_on
    takes_input: bool = False
    version: int = 0
    body: "Body | None" = None
    provider: bool = False  # it uses, or is passed, the aliased provider

    @property
    def address(self):
        prefix = {"resource": "terraform_data", "tls": "tls_private_key", "data": "data.terraform_remote_state"}
        return f"{prefix.get(self.kind, self.kind)}.{self.name}"

    @property
    def keys(self):
        if self.repeat is None:
            return [None]
        return list(range(self.repeat) if isinstance(self.repeat, int) else self.repeat)


@dataclass(eq=False)
class Body:
    things: list
    outputs: list  # for each of `first` and `second`, what it refers to
    moved: list = field(default_factory=list)
    providers: bool = False

    @property
    def has_moves(self):
        """Which Terraform will not plan with just any targets."""
        return bool(self.moved) or any(thing.body and thing.body.has_moves for thing in self.things)


def bracketed(key):
    return "" if key is None else f"[{json.dumps(key)}]"


def generate(rng, depth=2, providers=False):
    things = []
    count = rng.randint(4, 7) if depth == 2 else rng.randint(2, 3)
    kinds = ["resource"] * 5 + ["local", "data"] + ["module"] * 3 * bool(depth) + ["tls"] * 2 * providers
    for number, name in enumerate(rng.sample(NAMES, count)):
        thing = Thing(rng.choice(kinds) if number else "resource", name, takes_input=rng.random() < 0.4)
        if thing.kind == "module" and rng.random() < 0.3:  # a module and a resource may share a name
            taken = {each.name for each in things if each.kind == "module"}
            thing.name = rng.choice([each.name for each in things if each.name not in taken] or [name])
        thing.uses = some_uses(rng, things)
        if thing.kind != "local":
            thing.repeat = rng.choice(REPEATS)
            thing.waits = [each for each in things if each.kind != "local" and rng.random() < 0.12]
            thing.provider = providers and depth == 2 and thing.kind in ("tls", "module") and rng.random() < 0.7
        if thing.kind == "module":
            thing.body = generate(rng, depth - 1, providers)
        things.append(thing)
    return Body(things, [some_uses(rng, things, 0.4), some_uses(rng, things)], providers=providers)


def some_uses(rng, things, chance=0.2):
    return [(each, rng.choice(["all", "first", "second", "splat"])) for each in things if rng.random() < chance]


def edited(rng, body):
    """A copy with resources changed, added, removed and moved, and keys of one kind swapped for the other."""
    body = copy.deepcopy(body)
    _edit(rng, body)
    return body


def _edit(rng, body):
    for thing in body.things[1:]:
        roll = rng.random()
        if roll < 0.12:
            body.things.remove(thing)
        elif roll < 0.15 and thing.kind in ("resource", "module"):
            old = thing.address
            thing.name += "_new"
            body.moved.append((old, thing.address))
        elif roll < 0.3 and thing.repeat is not None:
            thing.repeat = {2: rng.choice([("0", "1"), 1, 3, 0]), ("0", "1"): 2}.get(thing.repeat, ("a", "eu-1"))
        elif roll < 0.32 and thing.kind == "resource" and thing.repeat is None:
            thing.repeat = 2
        elif roll < 0.4:
            thing.uses = some_uses(rng, body.things[: body.things.index(thing)])
    for thing in body.things:
        thing.version += rng.random() < 0.8
        if thing.body:
            _edit(rng, thing.body)
    if rng.random() < 0.5:
        body.things.append(Thing("resource", "added", rng.choice(REPEATS), some_uses(rng, body.things)))


def write(body, folder, is_root=True):
    """The first thing in a root is never removed, and the aliased provider's settings refer to it."""
    lines = ['variable "input" { default = "" }']
    for thing in body.things:
        lines.append(_block(thing, body))
        if thing.body:
            write(thing.body, folder / thing.name, is_root=False)
    for name, uses in zip(("first", "second"), body.outputs, strict=True):
        lines.append(f'output "{name}" {{ value = {_value(uses, body, name == "second", 0)} }}')
    lines += [f"moved {{\n  from = {old}\n  to = {new}\n}}" for old, new in body.moved]
    if body.providers:
        lines.append('terraform {\n  required_providers {\n    tls = { source = "hashicorp/tls" }\n  }\n}')
    if body.providers and is_root:
        setting = f"from_env = can({body.things[0].address})"
        lines.append(f'provider "tls" {{\n  alias = "other"\n  proxy {{\n    {setting}\n  }}\n}}')
    write_files(folder, {"main.tf": "\n".join(lines) + "\n"})
    if is_root:
        write_files(folder, {"other.json": '{"version": 4, "terraform_version": "1.0.0", "serial": 1, "lineage": "x"}'})


def _block(thing, body):
    value = _value(thing.uses, body, thing.takes_input, thing.version)
    if thing.kind == "local":
        return f"locals {{\n  {thing.name} = {value}\n}}"
    lines = []
    if isinstance(thing.repeat, int):
        lines.append(f"count = {thing.repeat}")
    elif thing.repeat:
        lines.append(f"for_each = toset({json.dumps(thing.repeat)})")
    waits = [each.address for each in thing.waits if each in body.things]
    if waits:
        lines.append(f"depends_on = [{', '.join(waits)}]")
    if thing.kind == "module":
        lines += [
            f'source = "./{thing.name}"',
            f"input = {value}",
            *["providers = { tls = tls.other }"] * thing.provider,
        ]
    elif thing.kind == "tls":
        lines += ['algorithm = "ED25519"', f"rsa_bits = {thing.version} + 0 * length({value})"]
        lines += ["provider = tls.other"] * thing.provider
    elif thing.kind == "data":
        lines += ['backend = "local"', 'config = { path = "other.json" }', f"defaults = {{ value = {value} }}"]
    else:
        lines.append(f"{'input' if len(thing.name) % 2 else 'triggers_replace'} = {value}")
    *mode, type_, name = thing.address.split(".")
    header = f'module "{name}"' if thing.kind == "module" else f'{"data" if mode else "resource"} "{type_}" "{name}"'
    return "\n  ".join([f"{header} {{", *lines]) + "\n}"


def _value(uses, body, takes_input, version):
    """It refers to each thing, but its value does not depend on them: so an object changes only if it was edited."""
    references = [_reference(thing, how) for thing, how in uses if thing in body.things]
    references += ["var.input"] * takes_input
    return f'"v{version}-${{length([{", ".join(references)}])}}"'


def _reference(thing, how):
    if how == "all" or thing.kind == "local" or not thing.keys:
        return thing.address
    if thing.kind != "module":
        return thing.address + bracketed(thing.keys[0])
    if how == "splat":
        return f"{thing.address}[*].first" if isinstance(thing.repeat, int) else f"[for m in [{thing.address}] : 1]"
    return f"{thing.address}{bracketed(thing.keys[0])}.{how}"


def instances(body, prefix=""):
    """The address of each resource instance, as the binary spells it."""
    found = []
    for thing in body.things:
        for key in thing.keys:
            address = prefix + thing.address + bracketed(key)
            if thing.body:
                found += instances(thing.body, f"{address}.")
            elif thing.kind != "local":
                found.append(address)
    return found


def containers(instance):
    """Each address that selects this one. No generated key holds a dot or a bracket."""
    found = []
    for end in re.finditer(r"(module\.\w+|(?:data\.)?\w+\.\w+)(\[[^\]]*\])?", instance):
        found += [instance[: end.end(1)], instance[: end.end()]]
    return list(dict.fromkeys(found))


def changes(output, event="planned_change"):
    """From the output of a command with -json: each address with its action."""
    found = set()
    for message in map(json.loads, output.splitlines()):
        change = message.get("change") or message.get("hook")
        if message["type"] == event and change["action"] not in ("noop", "read", "move"):
            found.add((change["resource"]["addr"], change["action"]))
        elif message["type"] == "outputs" and event == "planned_change":
            found |= {(f"output.{name}", each["action"]) for name, each in message["outputs"].items()}
    return {(address, action) for address, action in found if action != "noop" and "data.terraform_r" not in address}


def run(release, folder, *args):
    command = [binaries.real(release), *args]
    return subprocess.run(command, cwd=folder, env=binaries.environment(folder), capture_output=True, text=True)


def prepare(release, folder, before, after, backend_block):
    shutil.rmtree(folder, ignore_errors=True)
    write(before, folder)
    (folder / "backend.tf").write_text(backend_block)
    for args in (["init"], ["apply", "-auto-approve"]):
        result = run(release, folder, *args)
        assert result.returncode == 0, result.stderr
    write(after, folder)
    assert run(release, folder, "init").returncode == 0
