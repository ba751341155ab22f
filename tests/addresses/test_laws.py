"""The three laws on generated module trees, by construction and against real binaries."""

import json
import random
import re
import subprocess

import pytest

from tests.support import binaries
from tests.support.files import world_in, write_files
from tests.support.seeds import seeds
from tfwrap.addresses.inventory import Inventory
from tfwrap.addresses.judge import AddressJudge
from tfwrap.addresses.ruling import Role
from tfwrap.base.tools import BY_NAME, TERRAFORM
from tfwrap.base.versions import parse_version
from tfwrap.language.tree import Loader
from tfwrap.objects.address import Dialect, Step, dialect_of, parse, spell

NAMES = ["a", "b", "module", "data", "null_resource", "x-1"]
KEYS = [
    "a",
    "0",
    "1",
    "eu.west",
    "two words",
    'q"q',
    "it's",
    "a]b",
    "[0]",
    "a,b",
    "é",
    "日本",
    "b.a",
    "${x}",
    "back\\slash",
]
TARGET = Role(several=True)


def generate(rng, folder, depth=2):
    """Writes a module tree, and gives its resource instances."""
    text, instances = "", []
    calls = [("module", name) for name in rng.sample(NAMES, rng.randint(1, 2) if depth else 0)]
    for kind, name in calls + [("resource", name) for name in rng.sample(NAMES, rng.randint(1, 2))]:
        keys = rng.choice(([None], [None], [0, 1], rng.sample(KEYS, 2)))
        quoted = json.dumps(keys, ensure_ascii=False).replace("${", "$${")
        repeat = "" if keys == [None] else "count = 2" if keys == [0, 1] else f"for_each = toset({quoted})"
        if kind == "module":
            text += f'module "{name}" {{\n  source = "./{name}"\n  {repeat}\n}}\n'
            inner = generate(rng, folder / name, depth - 1)
            instances += [(Step(kind, name, key), *rest) for key in keys for rest in inner]
        else:
            text += f'resource "null_resource" "{name}" {{\n  {repeat}\n}}\n'
            instances += [(Step(kind, f"null_resource.{name}", key),) for key in keys]
    write_files(folder, {"main.tf": text})
    return instances


def selected(address, instances):
    def covers(instance):
        *modules, last = address
        own = instance[len(modules)] if len(instance) > len(modules) else Step("", "")
        return list(instance[: len(modules)]) == modules and last in (own, own._replace(key=None))

    return {instance for instance in instances if covers(instance)}


def some_address(rng, instances):
    *modules, last = (instance := rng.choice(instances))[: rng.randint(1, len(instance))]
    return (*modules, rng.choice((last, last._replace(key=None))))


def mistyped(rng, address):
    """With `module.` words dropped, and keys as a shell or a word processor leaves them."""
    words = []
    for kind, name, key in address:
        forms = [".{}"]
        if isinstance(key, str):  # a key never changes between number and string
            forms += ["['{}']", '[\\"{}\\"]', "[“{}”]", *["[{}]"] * (not key.isdigit())]
        suffix = (
            "" if key is None else rng.choice([spell((Step("resource", "", key),)), *(f.format(key) for f in forms)])
        )
        words.append(("module." if kind == "module" and rng.random() < 0.5 else "") + name + suffix)
    return ".".join(words)


def garbled(rng, text):
    at = rng.randrange(len(text))
    return (
        text[:at]
        + rng.choice(("", "z", ".", " ", "[", "]", '"', "0", ",", "[0]", "#"))
        + text[at + rng.randint(0, 2) :]
    )


def judge_in(folder, tool=TERRAFORM, release="1.15.5"):
    world = world_in(folder)
    return AddressJudge(
        Inventory(world, Loader(world).load(tool, str(folder))), dialect_of(tool, parse_version(release))
    )


@pytest.mark.parametrize("seed", range(30))
def test_the_laws_hold(seed, tmp_path):
    rng = random.Random(seed)
    instances = generate(rng, tmp_path)
    judge = judge_in(tmp_path)
    actions = []
    for _ in range(60):
        meant = some_address(rng, instances)
        assert parse(spell(meant), Dialect()) == meant
        assert judge.judge(spell(meant), TARGET)[:3] == ("keep", (meant,), "")
        for text, faithful in ((typed := mistyped(rng, meant), True), (garbled(rng, typed), False)):
            ruling = judge.judge(text, TARGET)
            actions.append(ruling.action)
            as_typed = parse(text, Dialect())
            assert (ruling.action == "keep") == bool(as_typed and selected(as_typed, instances)), text
            if ruling.action == "rewrite":
                assert ruling.addresses, text
                assert all(selected(address, instances) for address in ruling.addresses), text
                # Nothing is guessed: but for `module.` and quoting, the letters are the ones that were typed.
                letters = [re.sub(r"module|\W", "", each) for each in (text, "".join(map(spell, ruling.addresses)))]
                assert letters[0] == letters[1].replace("$$", "$"), text
                assert not faithful or ruling.addresses == (meant,), text
            elif ruling.action != "keep":
                assert ruling.action == "stop", text
                assert all(selected(address, instances) for address in ruling.suggestions), text
                assert not faithful or meant in ruling.suggestions, text
    assert {"keep", "rewrite", "stop"} <= set(actions)


@pytest.mark.parametrize("release", ["0.13.7", "1.5.7", "1.15.5", "tofu 1.11.5"])
@pytest.mark.parametrize("seed", seeds(1))
def test_real_binaries_agree(release, seed, tmp_path):
    rng = random.Random(f"{release} {seed}")
    instances = generate(rng, tmp_path)
    name, _, number = release.rpartition(" ")
    judge = judge_in(tmp_path, BY_NAME[name or "terraform"], number)

    def run(*args):
        command = [binaries.real(release), *args, "-no-color"]
        return subprocess.run(command, cwd=tmp_path, env=binaries.environment(tmp_path), capture_output=True, text=True)

    def planned(*texts):
        output = run("plan", *(f"-target={text}" for text in texts)).stdout
        output = re.sub(r"(?<!\$)\$\{", "$${", output)  # which 0.13 does not escape
        return {parse(text, Dialect()) for text in re.findall(r"^  # (.*) will be created$", output, re.M)}

    assert run("init").returncode == 0
    assert planned() == set(instances)
    for _ in range(10):
        meant = some_address(rng, instances)
        keyless = tuple(step._replace(key=None) for step in meant)
        for text in (mistyped(rng, meant), rng.choice((garbled(rng, spell(meant)), spell(meant), spell(keyless)))):
            ruling = judge.judge(text, TARGET)
            assert (ruling.action == "keep") == bool(planned(text)), text
            if ruling.action == "rewrite":
                expected = {each for address in ruling.addresses for each in selected(address, instances)}
                assert planned(*map(spell, ruling.addresses)) == expected, text


def test_fuzzed_text_is_judged_without_a_crash_and_parses_stably(tmp_path):
    rng = random.Random(5)
    generate(rng, tmp_path)
    judge = judge_in(tmp_path)
    pieces = [
        *NAMES,
        ".",
        ".",
        ".",
        "[",
        "]",
        '"',
        "\\",
        "0",
        "1e999",
        ",",
        " ",
        "/*",
        "${",
        "\\u",
        "\udcff",
        "\n",
        "“",
    ]
    valid = 0
    for _ in range(4000):
        text = "".join(rng.choices(pieces, k=rng.randint(0, 7)))
        assert judge.judge(text, rng.choice((TARGET, Role(instance=True)))).action in ("keep", "rewrite", "stop")
        if address := parse(text, Dialect()):
            valid += 1
            assert parse(spell(address), Dialect()) == address
    assert valid > 5


def test_data_sources_and_ephemeral_resources_have_addresses(tmp_path):
    write_files(tmp_path, {"main.tf": 'data "a" "data" {\n  count = 1\n}\nephemeral "a" "module" {}\n'})
    judge = judge_in(tmp_path)
    assert judge.judge("ephemeral.a.module", TARGET).action == "keep"
    assert list(map(spell, judge.judge("data.a.data.0", TARGET).addresses)) == ["data.a.data[0]"]
    ruling = judge.judge("a.data", TARGET)
    assert (ruling.action, spell(ruling.suggestions[0])) == ("stop", "data.a.data")
