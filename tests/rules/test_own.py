import pytest

from tests.support.files import write_files
from tests.support.rule_fixtures import catalogue, engine_for
from tfwrap.base.tools import TERRAFORM
from tfwrap.base.versions import Version
from tfwrap.rules.rule import Rule

HEAD = 'title = "not here"\nseverity = "error"\n'
RANGE = '[affected]\nterraform = [">= 1.0"]\n'
CONFIG = """\
variable "secret" {
  sensitive = true
  default   = "x"
}
locals {
  stamp = upper(timestamp())
}
resource "aws_instance" "a" {
  count = 0
  name  = "${var.secret}-a"
  tags  = { at = local.stamp }
  provisioner "local-exec" {
    command = "true"
  }
}
output "o" {
  value = try(aws_instance.a[0].id, null)
}
"""


@pytest.fixture
def box(box):
    box.mirror.add_stand_ins("1.9.7", "1.9.8")
    box.write({"../.tfwrap.toml": 'rules = "policy"\n', "main.tf": CONFIG})
    return box


@pytest.mark.parametrize(
    ("trigger", "lines"),
    [
        ({"block": "resource.aws_*/provisioner.local-exec"}, [12]),
        ({"block": "resource", "has": ["provisioner"], "lacks": "for_each", "instances": "none"}, [8]),
        ({"block": "resource", "module": "child"}, []),
        ({"block": "resource", "value": {"sensitive": True}}, [10]),
        ({"block": "resource/**", "anywhere": {"call": "timestamp"}}, [11]),
        ({"contains": {"call": "upper", "args": [{"computed": True}]}}, [6]),
        ({"contains": {"refers_to": "aws_instance.*.id"}}, []),
        ({"anywhere": {"refers_to": "aws_instance.*.id", "target": {"where": {"count": {"below": 1}}}}}, [17]),
        ({"argument": "name", "value": {"matches": "^x-", "not": {"node": "literal"}}}, [10]),
        ({"block": "output", "also": {"block": "locals"}, "unless": {"env": "SKIP_*"}}, [16]),
        ({"block": "output", "flags": ["-target"]}, []),
    ],
)
def test_the_trigger_language(tmp_path, trigger, lines):
    engine = engine_for(TERRAFORM, write_files(tmp_path, {"main.tf": CONFIG}), ["plan"])
    hits = engine.hits(Rule("own", "", "error", {}, trigger=[trigger]))
    assert ([hit.place.line for hit in hits], engine.failures) == (lines, {})


@pytest.mark.parametrize(
    ("before", "inside", "waived"),
    [
        ("# tfwrap:ignore own\n", "", True),
        ("\ufeff//  TFWRAP:IGNORE other, own -- why\r\n# more\r\n\r\n", "", True),
        ("", "# tfwrap:ignore own", True),
        ("# tfwrap:ignore own-not\n", "", False),
        ("# tfwrap:ignore own\nlocals {}\n", "", False),
    ],
)
@pytest.mark.parametrize("where", ["main.tf", "m/main.tf"])
def test_a_waiver_stands_on_the_block_or_on_a_call_above_it(tmp_path, where, before, inside, waived):
    files = {"main.tf": 'module "m" {\n  source = "./m"\n}\n', "m/main.tf": 'output "o" {\n  value = 1\n}\n'}
    files[where] = before + files[where].replace("{", "{ " + inside)
    engine = engine_for(TERRAFORM, write_files(tmp_path, files))
    assert len(engine.hits(Rule("own", "", "error", {}, trigger=[{"block": "output"}]))) == (not waived)


def test_a_rule_that_raises_is_left_out_and_named(tmp_path):
    engine = engine_for(TERRAFORM, tmp_path)
    broken = Rule("own", "", "error", {"terraform": [">= 1"]}, trigger=[{"detector": "providers.absent"}])
    engine.catalogue = catalogue()._replace(rules=[broken])
    assert engine.findings(Version(1, 9, 8)) == []
    assert engine.unchecked() == [(None, "the rule own raised AttributeError")]


def test_a_teams_rule_stops_its_commands(box):
    trigger = '[[trigger]]\nblock = "resource/provisioner.local-exec"\n'
    box.write(
        {
            "../policy/no-local-exec/rule.toml": f'\ufeff{HEAD}commands = ["apply"]\n{RANGE}{trigger}'.replace(
                "\n", "\r\n"
            )
        }
    )
    assert "error[no-local-exec]: not here\n  --> main.tf:12:3" in box.terraform("apply", status=1).stderr
    box.terraform("plan")
    assert "no-local-exec" in box.tfwrap("rules").stdout


def test_a_banned_release_steers_a_floating_pin_and_stops_an_exact_one(box):
    box.write({"../policy/banned.toml": f'{HEAD}kind = "release"\n[affected]\nterraform = ["1.9.8"]\n'})
    assert box.running() == "1.9.7"
    assert "error[banned]" in box.terraform("plan", env={"TFWRAP_VERSION": "1.9.8"}, status=1).stderr
    assert "any configuration: banned" in box.tfwrap("list", "--remote").stdout


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEAD + RANGE, "needs either a [[trigger]]"),
        (HEAD.replace("error", "eror") + RANGE, "severity: 'eror' is not known; did you mean 'error'?"),
        (HEAD + '[affected]\nterraform = ["1.x"]\n', "affected.terraform[0]: '1.x' is not a constraint"),
        (HEAD + RANGE + '[[trigger]]\nblok = "a"\n', "'blok' is not a key here; did you mean 'block'?"),
        (HEAD + RANGE + '[[trigger]]\nvalue = { matches = "(" }\n', "trigger[0].value.matches: is not a regular"),
        (HEAD + RANGE + '[[trigger]]\nunless = { detector = "os.system" }\n', "for built-in rules only"),
        (HEAD + RANGE + '[[trigger]]\nbackend = "s3"\nblock = "a"\n', "'block' would be ignored beside 'backend'"),
        ("title = ", "not valid TOML"),
    ],
)
def test_an_invalid_rule_is_explained_and_stops_no_command(box, text, message):
    box.write({"../policy/mine/rule.toml": text})
    for result in (box.tfwrap("rules", status=None), box.tfwrap("check", status=None), box.terraform("plan")):
        assert "policy/mine/rule.toml: " in result.stderr
        assert message in result.stderr
        assert bool(result.returncode) == (result.args[0] == "tfwrap")
