"""A sensitive value never leaves the rehearsal. TFWRAP_TEST_SEEDS=N draws N more pairs of plans."""

import base64
import json
import os
import random
from urllib.parse import quote

import pytest

from tests.support.comparing import CALL, change, compared, differences_of, plan_with
from tests.support.upgrading import apply
from tfwrap.rehearsal.differences import ValueKind
from tfwrap.report.differences import listed
from tfwrap.report.outline import text_lines

SEEDS = range(300 + int(os.environ.get("TFWRAP_TEST_SEEDS", 0)))
COPIES = [
    lambda secret: secret,
    lambda secret: f"postgres://me:{secret}@host",
    lambda secret: f"x{quote(str(secret), safe='')}x",
    lambda secret: json.dumps({"Statement": [{"password": secret}]}),
    lambda secret: json.dumps([json.dumps({str(secret): 1})]).replace("<", "\\u003c"),
    lambda secret: base64.b64encode(f"user:{secret}".encode()).decode(),
    lambda secret: {str(secret): True},
    lambda secret: [1, {"inner": [secret]}],
]


def shown(differences):
    return "\n".join(text_lines(listed(differences, "the base", values=True), depth=0))


def tree(draw, leaf, depth=3):
    """A random value with `leaf` somewhere in it, and the shape that marks just that."""
    if depth == 0 or draw.random() < 0.3:
        return leaf, True
    value, marks = tree(draw, leaf, depth - 1)
    if draw.random() < 0.5:
        key = draw.choice("abc")
        return {key: value, "other": draw.randrange(3)}, {key: marks}
    padding = [f"plain {draw.randrange(3)}"] * draw.randrange(3)
    return [*padding, value], [*[False] * len(padding), marks]


def planted(draw, core):
    """Two plans, one of which marks a secret in one place, while both copy it to places that nothing marks."""
    secret = draw.choice([core, str(core), f'p"\\<é {core}', f"first line\n{core}\n"])
    holder = draw.choice([secret, [secret], {"k": secret}, json.dumps({"password": secret})])
    value, marks = tree(draw, holder)
    sides = [{name: tree(draw, draw.choice(COPIES)(secret))[0] for name in draw.sample("xyz", 2)} for _ in "ab"]
    sides[0]["public"], sides[1]["public"] = "was public", "is public"
    changes = [[change(side, before=sides[0])] for side in sides]
    fields = [{}, {}]
    marker = draw.randrange(2)
    place = draw.choice(["own", "before", "other", "data", "output", "variable", "state"])
    if place == "own":
        changes[marker] = [change(sides[marker] | {"s": value}, after_sensitive={"s": marks})]
    elif place == "before":
        changes[marker] = [change(sides[marker], before={"s": value}, before_sensitive={"s": marks})]
    elif place in ("other", "data"):
        other = change({"s": value}, ["create"], "a.other", after_sensitive={"s": marks})
        changes[marker].append(other | {"mode": "data" if place == "data" else "managed"})
    elif place == "output":
        fields[marker] = {"output_changes": {"o": {"actions": ["create"], "after": holder, "after_sensitive": True}}}
    elif place == "variable":
        declared = {"root_module": {"variables": {"v": {"sensitive": True}}}}
        fields[marker] = {"variables": {"v": {"value": holder}}, "configuration": declared}
    else:
        stored = {"resources": [{"values": {"s": value}, "sensitive_values": {"s": marks}}]}
        fields[marker] = {"prior_state": {"values": {"root_module": {"child_modules": [stored]}}}}
    return secret, [plan_with(*own, **more) for own, more in zip(changes, fields, strict=True)]


def test_a_planted_secret_is_in_no_difference():
    for seed in SEEDS:
        draw = random.Random(seed)
        core = draw.randrange(10**8, 10**9)
        secret, plans = planted(draw, core)
        found = differences_of(*plans)
        assert str(core) not in repr(found), seed
        assert COPIES[5](secret) not in repr(found), seed
        assert 'public: "was public" -> "is public"' in shown(found), seed


@pytest.mark.parametrize("marked_side", [0, 1])
def test_even_true_and_false_are_hidden_where_either_side_marks_them(marked_side):
    marks = [{"x": True} if side == marked_side else {} for side in (0, 1)]
    plans = [plan_with(change({"x": bool(side)}, after_sensitive=marks[side])) for side in (0, 1)]
    assert shown(differences_of(*plans)).endswith("\n  x: (sensitive) -> (sensitive)")


@pytest.mark.parametrize(("text", "is_hidden"), [("42", True), ("pin=42;", True), ("port 8420", False)])
def test_a_short_secret_counts_where_it_is_a_word(text, is_hidden):
    (found,) = differences_of(plan_with(change({"x": ""})), plan_with(change({"x": text})), secrets=["42"])
    assert (found.changes[0].new.kind is ValueKind.SENSITIVE) == is_hidden


def test_a_release_whose_plans_have_no_marks_shows_no_value(box):
    resource = 'resource "null_resource" "a" {\n  triggers = { a = "WORD" }\n}\n'
    box.write({"main.tf": resource.replace("WORD", "old-value")})
    found = compared(box, "0.13.7", {"main.tf": resource.replace("WORD", "new-value")})
    assert shown(found.differences).endswith("triggers[(sensitive)]: (sensitive) -> (sensitive)")


OLD = """
variable "token" {
  default   = "swordfish"
  sensitive = true
}
resource "random_password" "db" {
  length  = 20
  special = false
}
resource "terraform_data" "marked" {
  input = { token = var.token, flag = sensitive(true) }
}
resource "terraform_data" "copy" {
  input = { url = "db://me:${nonsensitive(random_password.db.result)}@one", size = "small" }
}
"""


@pytest.mark.parametrize("release", ["1.5.7", "1.15.5", "tofu 1.11.5"])
def test_real_secrets_stay_hidden_when_the_candidate_drops_their_marks(box, release):
    box.write({"main.tf": CALL, "m/main.tf": OLD})
    apply(box, release)
    state = json.loads((box.project / "terraform.tfstate").read_text())
    password = state["resources"][0]["instances"][0]["attributes"]["result"]
    new = OLD.replace("sensitive = true", "").replace("sensitive(true)", "false, more = base64encode(var.token)")
    found = compared(box, release, {"m/main.tf": new.replace("@one", "@two").replace("small", "large")})
    for secret in (password, "swordfish", base64.b64encode(b"swordfish").decode()):
        assert secret not in repr(found)
    assert shown(found.differences).replace("module.m.terraform_data.", "").splitlines() == [
        "~ copy",
        '  input["size"]: "small" -> "large"',
        '  input["url"]: (sensitive) -> (sensitive)',
        "~ marked",
        '  input["flag"]: (sensitive) -> (sensitive)',
        '  input["more"] is added: (sensitive)',
        "  input changes what is marked as sensitive",
    ]
