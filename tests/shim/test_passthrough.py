"""The shim, side by side with the real binary."""

import os
import re
import signal
import subprocess
import sys
import sysconfig
import time

import pexpect
import pytest

from tests.shim.conftest import spawn
from tests.support import binaries
from tests.support.synthetic import SLOW


@pytest.mark.parametrize(
    ("args", "status"),
    [
        (["version"], 0),
        (["-help"], 0),
        ([], 127),
        (["plan", "-detailed-exitcode"], 2),
        (["plan", "-a-flag-from-the-future"], 1),
        (["a-command-from-the-future"], 1),
        (["fmt", "-check"], 0),
    ],
)
def test_output_and_status_are_the_binarys_own_cold_and_warm(box, real, args, status):
    direct = box.run(real, *args, status=status)
    for through in (
        box.terraform(*args, status=status),
        box.warm_up("terraform", *args, status=status),
        box.tfwrap("terraform", *args, status=status),
    ):
        assert (through.stdout, through.stderr) == (direct.stdout, direct.stderr)


@pytest.mark.parametrize("locale", [{"LANG": None}, {"LANG": None, "LC_CTYPE": "C"}, {"LC_CTYPE": "C.UTF-8"}, {}])
@pytest.mark.parametrize("command", [["terraform"], ["tfwrap", "terraform"]])
def test_environment_arguments_and_signal_handling_arrive_untouched(box, locale, command):
    # Only a stand-in can show its own process. `cat` changes nothing on its way up.
    box.tfwrap("add", os.path.realpath(box.root / "programs" / "cat"), "--version", "1.9.8")
    box.write({".terraform-version": "1.9.8", "\udcff \n*": "content"})
    env = locale | {"ODD": "a\udcffb\n=c", "EMPTY": ""}
    args = ["/proc/self/environ", "\udcff \n*"]
    expected = box.run("cat", *args, env=env).stdout
    for run in (box.run, box.warm_up):
        assert run(*command, *args, env=env).stdout == expected
        ignored = re.search(r"SigIgn.*", run(*command, "/proc/self/status").stdout)[0]
        assert ignored == re.search(r"SigIgn.*", box.run("cat", "/proc/self/status").stdout)[0]


def test_output_json_feeds_jq(box, real):
    box.terraform("apply", "-auto-approve")
    assert box.run("sh", "-c", f"terraform output -json | {binaries.program('jq')} -r .a.value").stdout == "é\n"


def test_console_reads_a_pipe(box, real):
    assert box.terraform("console", input="1 + 2\n").stdout == "3\n"


def test_console_has_the_terminal(box, real):
    with spawn(box, "console") as child:
        child.expect("> ")
        child.sendline("20 + 22")
        child.expect("42")
        child.sendline("exit")
        child.expect(pexpect.EOF)
    assert child.exitstatus == 0


@pytest.mark.parametrize(("answer", "outcome", "status"), [("yes", "Apply complete", 0), ("no", "Apply cancelled", 1)])
def test_approval_prompt(box, real, answer, outcome, status):
    with spawn(box, "apply") as child:
        child.expect("Enter a value")
        child.sendline(answer)
        child.expect(outcome)
        child.expect(pexpect.EOF)
    assert child.exitstatus == status


def test_one_ctrl_c_stops_an_apply_gracefully_and_releases_the_lock(box, real):
    box.write({"slow.tf": SLOW})
    lock = box.project / ".terraform.tfstate.lock.info"
    with spawn(box, "apply", "-auto-approve") as child:
        child.expect("42s")
        assert lock.exists()
        child.sendintr()
        output = child.read()
    assert "Gracefully shutting down" in output
    assert "Two interrupts" not in output
    assert child.exitstatus == 1
    assert not lock.exists()


def test_the_process_becomes_the_binary(box, real):
    with box.start("terraform", "console", stdin=subprocess.PIPE) as process:
        deadline = time.monotonic() + 30
        while os.path.realpath(f"/proc/{process.pid}/exe") != os.path.realpath(real):
            assert time.monotonic() < deadline
            time.sleep(0.01)
        process.send_signal(signal.SIGKILL)


def test_code_in_the_project_is_never_run(box, real):
    trap = f"open({str(box.root / 'ran')!r}, 'w')\n"
    box.write(dict.fromkeys(("json.py", "re.py", "sitecustomize.py", "tfwrap/__init__.py", "typer.py"), trap))
    box.program(box.project / "terraform", b"#!/bin/sh\ntouch ../../ran\n")
    box.terraform("validate", env={"PYTHONPATH": ".", "PYTHONSTARTUP": "json.py"})
    box.tfwrap("terraform", "validate")
    box.tfwrap("list", env={"PATH": box.env["PATH"] + ":.:"})
    assert not (box.root / "ran").exists()


def test_from_an_empty_store_to_destroy(box):
    box.mirror.add_real("1.15.5")
    box.copy(binaries.CHECKOUT / "tests/addresses/project", pin="1.15.5")
    assert box.terraform("init").stderr == ""
    assert box.installed() == ["1.15.5"]
    assert "Plan: 1 to add" in box.terraform("plan", "-no-color", "-target=module.gateway.proxy").stdout
    assert "10 added" in box.terraform("apply", "-auto-approve").stdout
    tainted = box.terraform("taint", "-module=gateway.proxy", "null_resource.server").stdout
    assert "module.gateway.module.proxy.null_resource.server has been marked as tainted" in tainted
    assert "10 destroyed" in box.terraform("destroy", "-auto-approve").stdout
    assert box.mirror.count(".zip") == 1


# As `tfwrap setup` first wrote it. People do not run that again when they upgrade.
FIRST_SHIM = """\
#!{python} -IS
# Written by `tfwrap setup`.
import sys
sys.path += {paths!a}
try:
    from tfwrap.warm import main
except ImportError:
    sys.exit("tfwrap: error: tfwrap has moved since this shim was written; run `tfwrap setup` again")
main('terraform', sys.argv[1:])
"""


def test_a_shim_that_the_first_release_wrote_still_works(box):
    box.have("1.9.8")
    paths = [str(binaries.CHECKOUT), sysconfig.get_path("purelib")]
    shim = box.program(box.root / "old/terraform", FIRST_SHIM.format(python=sys.executable, paths=paths))
    assert box.warm_up(shim, "version").stdout.startswith("Terraform v1.9.8")


def test_debug_logs_each_decision_and_where_a_fault_was_with_no_secret(box):
    box.have("1.9.8", real=False)
    box.write({".terraform-version": "1.9.8", "main.tf": 'variable "a" {}\n'})
    args = ("plan", "-var=a=hunter2", "-target=terraform_data.hunter3")
    fault = "import tfwrap.workflows.call as call; call.review_addresses = lambda *args: int(args[2].args[1])"
    script = f"{fault}; import tfwrap.warm; import sys; tfwrap.warm.main('terraform', sys.argv[1:])"
    env = {"TF_VAR_b": "hunter4", "TFWRAP_MIRROR": "http://me:hunter5@127.0.0.1:1"}
    quiet = box.run(sys.executable, "-c", script, *args, env=env).stderr
    assert "ValueError in tfwrap; TFWRAP_DEBUG=1 shows where" in quiet
    said = box.run(sys.executable, "-c", script, *args, env=env | {"TFWRAP_DEBUG": "1"}).stderr
    for line in ("command: terraform plan", "release: Terraform 1.9.8, by EXACT_PIN", "findings: none", "binary: "):
        assert f"tfwrap: debug: {line}" in said
    assert re.search(r'ValueError was raised here.*\n.*call\.py", line \d+, in decide', said)
    assert "hunter" not in said
