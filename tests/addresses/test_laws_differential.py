"""Whatever is typed changes the objects of its one reading, or none; and nothing else when it is run again.

The readings are worked out here from the generated project, with none of tfwrap's code.
"""

import json
import random
import re
from collections import Counter

import pytest

from tests.addresses import projects
from tests.addresses.projects import Body, Thing, run
from tests.support.seeds import seeds

RELEASE = "1.9.8"
CASES = 9  # for each project
COMMANDS = [
    ["destroy", "-auto-approve", "-target={}"],
    ["destroy", "-auto-approve", "-target={}"],
    ["apply", "-auto-approve", "-target={}"],
    ["state", "rm", "{}"],
    ["taint", "{}"],
]
VALID = r"(?:module\.\w+{key}\.)*(?:module\.\w+|(?:data\.)?(?!module\.)[a-z]\w*\.[a-z]\w*){key}".format(
    key=r'(?:\[(?:\d+|"[^"]*")\])?'
)
TYPES = r"terraform_data\.|data\.terraform_remote_state\."


class Stored:
    """The state, in a file or in the backend."""

    def __init__(self, folder, backend, name):
        self.path, self.backend, self.name = folder / "terraform.tfstate", backend, name

    def read(self):
        return self.backend.states[self.name] if self.backend else self.path.read_bytes()

    def write(self, data):
        if self.backend:
            self.backend.states[self.name] = data
        else:
            self.path.write_bytes(data)

    def objects(self):
        found = {}
        for resource in json.loads(self.read())["resources"]:
            mode = "data" if resource["mode"] == "data" else None
            whole = ".".join(filter(None, [resource.get("module"), mode, resource["type"], resource["name"]]))
            for each in resource["instances"]:
                found[whole + projects.bracketed(each.get("index_key"))] = each["attributes"], each.get("status")
        return found

    def changed_by(self, action):
        before = self.objects()
        action()
        after = self.objects()
        return {each for each in before | after if before.get(each) != after.get(each) and "remote_state" not in each}


def prepare(rng, folder, backend_block):
    """The state ends up with both[1] and both["1"], and `twin` is a module and a resource."""
    body = projects.generate(rng)
    both = Thing("resource", "both", 2)
    inner = Body([Thing("resource", "db")], [[], []])
    body.things += [both, Thing("resource", "twin"), Thing("module", "twin", body=inner)]
    projects.prepare(RELEASE, folder, body, body, backend_block)
    both.repeat = ("0", "1")
    projects.write(body, folder)
    assert run(RELEASE, folder, "apply", "-auto-approve", '-target=terraform_data.both["1"]').returncode == 0
    after = projects.edited(rng, body)
    projects.write(after, folder)
    assert run(RELEASE, folder, "init").returncode == 0
    return after


def mistyped(rng, address):
    def key(match):
        content = match.group(1)
        return rng.choice([match.group(), f"[{content}]", f".{content}", f"['{content}']", f'["{content}"]'])

    text = re.sub(r'\["?([^\]"]*)"?\]', key, address)
    text = re.sub(r"module\.", lambda _: rng.choice(("", "module.")), text)
    if rng.random() < 0.15:
        text = re.sub(TYPES, "", text)
    if rng.random() < 0.1:
        at = rng.randrange(len(text))
        text = text[:at] + text[at + 1 :]
    return text


def readings(text, known):
    """A valid address is its own reading, unless no provider has its type."""
    if re.fullmatch(VALID, text) and re.search(rf"(?:{TYPES}|module\.)\w+(\[[^\]]*\])?$", text):
        return {text}
    exact_keys = re.findall(r'\["\d+"\]', text)
    spellings = {address: {loose(address), loose(re.sub(TYPES, "", address))} for address in known}
    found = {address for address, forms in spellings.items() if loose(text) in forms}
    return {address for address in found if all(key in address for key in exact_keys)}


def loose(text):
    return re.sub(r"""module\.|["'\]]""", "", text).replace("[", ".")


def some_pattern(rng, instance):
    """With the instances that it must match, as a regular expression."""
    *modules, last = re.findall(r"(module|(?:data\.)?\w+)\.(\w+)(\[[^\]]*\])?", instance)
    any_key = r"(\[[^\]]*\])?"
    text, expression = "", ""
    if modules and rng.random() < 0.4:
        text, expression, modules = "module.**.", rf"(module\.\w+{any_key}\.)+", []
    for _, name, key in modules:
        options = [("*", rf"\w+{any_key}"), (f"{name}[*]", name + any_key), (name + key, re.escape(name + key))]
        written, meant = rng.choice(options)
        text, expression = f"{text}module.{written}.", rf"{expression}module\.{meant}\."
    type_, name, key = last
    options = [(f"{name[0]}*", rf"{name[0]}\w*{any_key}"), (f"{name}.*", name + any_key)]
    options += (
        [(f"*[{key.strip('[]' + chr(34))[0]}*]", rf'\w+\["?{key.strip("[]" + chr(34))[0]}[^\]]*\]')] if key else []
    )
    written, meant = rng.choice(options)
    return f"{text}{type_}.{written}", rf"{expression}{re.escape(type_)}\.{meant}"


def filled(command, addresses):
    return command[:-1] + [command[-1].format(address) for address in addresses]


@pytest.mark.parametrize(("is_remote", "first_seed"), [(False, 0), (True, 3)])
def test_only_the_one_reading_changes_and_only_once(box, backend, is_remote, first_seed):
    box.have(RELEASE)
    box.env["TFWRAP_VERSION"] = RELEASE
    outcomes = Counter()
    for seed in seeds(2, first_seed):
        rng = random.Random(seed)
        body = prepare(rng, box.project, backend.block(str(seed)) * is_remote)
        stored = Stored(box.project, backend if is_remote else None, str(seed))
        start = stored.read()
        in_state = sorted(stored.objects())
        known = sorted(
            {each for instance in in_state + projects.instances(body) for each in projects.containers(instance)}
        )
        traps = [address for address in known if re.search(r"both\[|twin$", address)]
        for case in range(CASES):
            command = rng.choice(COMMANDS)
            if case % 4 == 3:
                command = rng.choice((COMMANDS[0], COMMANDS[3]))
                text, expression = some_pattern(rng, rng.choice(in_state))
                meant = [address for address in in_state if re.fullmatch(expression, address)]
            else:
                text = mistyped(rng, rng.choice(traps if case % 4 == 0 else known))
                meant = list(readings(text, known))
                meant = meant if len(meant) == 1 else []
            typed = filled(command, [text])
            first, second = (stored.changed_by(lambda typed=typed: box.terraform(*typed, status=None)) for _ in "12")
            stored.write(start)
            assert second <= first, f"seed {seed}: {typed} went on to {second}"
            if first or case % 4 == 3:
                assert meant, f"seed {seed}: {typed} has no one reading, but changed {first}"
                plain = filled(command, meant)
                expected = stored.changed_by(lambda plain=plain: run(RELEASE, box.project, *plain))
                stored.write(start)
                assert first == expected or (not first and body.has_moves), f"seed {seed}: {typed} is not {plain}"
            outcomes["nothing" if not first else "as typed" if [text] == meant else "rewritten"] += 1
    print(dict(outcomes))
    assert min(outcomes["nothing"], outcomes["as typed"], outcomes["rewritten"]) > 0
