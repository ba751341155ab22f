"""Each fault ends in a correct run or a clear error, with nothing lost and the next run clean."""

import hashlib
import os
import random
import resource
import subprocess
import sys
import time
import tomllib

import pytest

from tests.support import binaries
from tests.support.files import write_files
from tests.support.mirror import PLATFORM, stand_in, zipped
from tests.support.seeds import seeds

# Kills the process at the nth thing that it does to a file, a folder or a connection, once it has taken the lock or
# begun to write. The writes in between go to drafts.
KILLER = """
import os, signal, sys
left, armed = int(sys.argv.pop(1)), False
def hook(event, args):
    global left, armed
    if event in ("open", "os.mkdir"):
        armed = armed or any(sign in str(args[0]) for sign in ("/locks", ".tfwrap.lock.", ".terraform-version."))
    if armed and event.startswith(("open", "os.", "shutil.", "socket.", "fcntl.")) and "python3" not in str(args[:1]):
        left -= 1
        if left == -1:
            os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(hook)
from tfwrap.__main__ import main
main()
"""


def binary_of(box, version="1.9.8"):
    return box.store / "versions/terraform" / version / PLATFORM / "terraform"


def test_64_processes_on_an_empty_store_make_one_download(box):
    box.mirror.add_real("1.5.7")
    box.write({".terraform-version": "1.5.7"})
    processes = [box.start("terraform", "version") for _ in range(64)]
    results = {(*process.communicate(), process.returncode) for process in processes}
    assert results == {(box.run(binaries.real("1.5.7"), "version").stdout, "", 0)}
    assert box.mirror.count(".zip") == 1


@pytest.mark.parametrize("seed", seeds(1))
def test_sigkill_at_random_points_of_an_install(box, seed):
    """25 times for each seed, between the first request and the end."""
    rng = random.Random(seed)
    content = stand_in("1.9.8") + b"exit\n" + rng.randbytes(3 * 2**20)
    box.mirror.add("1.9.8", {f"{PLATFORM}.zip": zipped({"terraform": content})})
    box.write({".terraform-version": "1.9.8"})
    longest, killed = None, 0
    while killed < 25:
        box.mirror.requests.clear()
        with box.start("tfwrap", "install") as process:
            while not box.mirror.requests:
                time.sleep(0.001)
            started = time.monotonic()
            try:
                process.wait(longest and rng.uniform(0, longest))
                longest = time.monotonic() - started
            except subprocess.TimeoutExpired:
                process.kill()
                killed += 1
        assert not binary_of(box).exists() or binary_of(box).read_bytes() == content
        assert box.running() == "1.9.8"
        assert sorted(os.listdir(binary_of(box).parent.parent)) == [PLATFORM]
        binary_of(box).parent.parent.rename(box.root / f"gone-{time.monotonic_ns()}")


def test_sigkill_at_every_step_of_replacing_a_damaged_binary(box):
    box.mirror.add("1.9.8")
    box.write({".terraform-version": "1.9.8"})
    for step in range(200):
        assert box.running() == "1.9.8"
        binary_of(box).write_bytes(b"damaged")
        if box.run(sys.executable, "-c", KILLER, str(step), "install", status=None).returncode == 0:
            break
    assert 10 < step < 199


def test_sigkill_at_every_step_of_writing_a_lock_and_a_pin(box):
    box.mirror.add_stand_ins("1.9.7", "1.9.8")
    box.write({".terraform-version": "# keep\n1.9.7\n", "main.tf": ""})
    box.tfwrap("install", "1.9.7", "1.9.8")
    box.tfwrap("lock")
    before = {name: (box.project / name).read_text() for name in (".terraform-version", ".tfwrap.lock")}
    seen = set()
    for step in range(200):
        box.write(before)
        status = box.run(sys.executable, "-c", KILLER, str(step), "upgrade", "--no-rehearse", status=None).returncode
        pin = (box.project / ".terraform-version").read_text()
        locked = tomllib.loads((box.project / ".tfwrap.lock").read_text())["terraform"]
        assert len(locked["sha256"]) == 3
        assert pin == f"# keep\n{box.running()}\n"
        seen.add((pin.split()[-1], locked["version"]))
        if status == 0:
            break
    assert seen == {("1.9.7", "1.9.7"), ("1.9.8", "1.9.7"), ("1.9.8", "1.9.8")}


def test_a_full_disk(box):
    box.mirror.add_real("1.5.7")
    box.write({".terraform-version": "1.5.7"})
    small = [binaries.program("bwrap"), "--dev-bind", "/", "/", "--size", str(2**20), "--tmpfs", box.store]
    script = "terraform version; echo $?; cat /dev/zero >> ~/.tfwrap/full; TFWRAP_VERSION=1.2.3 terraform plan"
    box.have("1.2.3", real=False)
    result = box.run(*small, "sh", "-c", script)
    assert "No space left on device" in result.stderr.splitlines()[0]
    assert result.stdout == "1\nTerraform v1.2.3\nplan\n"


def test_a_pin_that_cannot_be_written_is_left_whole(box):
    box.write({".terraform-version": "1.5.7\n"})
    no_room = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2, 2))  # noqa: E731
    assert "cannot write" in box.tfwrap("pin", "1.9.8", status=1, preexec_fn=no_room).stderr
    assert {path.name: path.read_text() for path in box.project.iterdir()} == {".terraform-version": "1.5.7\n"}


def test_a_read_only_store_is_shared_and_what_it_lacks_goes_to_the_users_own(box):
    box.mirror.add_stand_ins("1.5.7", "1.9.8")
    shared = box.env["TFWRAP_HOME"] = box.root / "shared"
    box.tfwrap("install", "1.5.7")
    confined = [binaries.program("bwrap"), "--dev-bind", "/", "/", "--ro-bind", shared, shared, "terraform"]
    for release in ("1.5.7", "1.9.8"):
        assert box.run(*confined, env={"TFWRAP_VERSION": release}).stdout == f"Terraform v{release}\n"
    assert (box.installed(), box.mirror.count(".zip")) == (["1.9.8"], 2)


@pytest.mark.parametrize("home", [None, "/dev/null/missing"])
def test_with_no_usable_home_a_private_temporary_folder_is_used(box, home):
    box.mirror.add("1.9.8")
    box.env["HOME"] = home
    assert box.running() == "1.9.8"
    assert box.which()["path"].startswith(f"{box.root}/tmp/tfwrap-{os.getuid()}/")


def test_a_temporary_folder_that_others_can_write_to_is_not_trusted(box):
    box.mirror.add("1.9.8")
    (planted := box.root / f"tmp/tfwrap-{os.getuid()}").mkdir()
    planted.chmod(0o777)
    assert "TFWRAP_HOME" in box.terraform("version", env={"HOME": None}, status=1).stderr


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.write_bytes(b""),
        lambda path: path.write_bytes(path.read_bytes().replace(b"1.9.8", b"6.6.6")),
        lambda path: path.chmod(0o644),
        lambda path: path.unlink(),
        lambda path: path.with_name("receipt").write_bytes(b"\xff"),
    ],
)
def test_a_damaged_binary_is_never_run_and_is_installed_again(box, damage):
    box.mirror.add("1.9.8")
    box.write({".terraform-version": "1.9.8"})
    box.warm_up("terraform", "version")
    damage(binary_of(box))
    assert "1.9.8 is damaged" in box.tfwrap("doctor", status=1).stdout
    assert (box.running(), box.mirror.count(".zip")) == ("1.9.8", 2)


def test_a_store_as_format_1_wrote_it_opens_even_after_a_copy(box):
    content = b"#!/bin/sh\necho T v1.9.8"
    receipt = f"format 1\nsize {len(content)}\nsha256 {hashlib.sha256(content).hexdigest()}\n"
    box.program(binary_of(box), content)
    write_files(box.store, {binary_of(box).with_name("receipt"): receipt, "terraform-version": "1.9.8\n"})
    assert (box.running(), box.mirror.requests) == ("1.9.8", [])
    name = hashlib.blake2b(bytes(box.project), digest_size=16).hexdigest()
    write_files(box.store, {f"last-run/terraform/{name}": f"1.5.7\ndefault 1.9.8\n{box.project}"})
    box.have("1.5.7", real=False)
    assert box.running() == "1.5.7"


def test_stored_choices_and_moves_are_read(box):
    def digest(text):
        return hashlib.blake2b(text.encode(), digest_size=16).hexdigest()

    box.have("1.5.7", "1.9.8", "1.15.5", real=False)
    box.write({"terraform.tfstate": '{"version": 4, "lineage": "abc"}'})
    earlier_place = f"{box.project}-before-the-rename"
    files = {
        f"moved/terraform/{digest(f'{box.project.stat().st_ino} abc')}": earlier_place,
        f"last-run/terraform/{digest(earlier_place)}": f"1.9.8\n\n{earlier_place}",
        f"choices/terraform/{digest(earlier_place)}": f"format 1\nran 1.5.7\nwrote 1.9.8\n\n{earlier_place}",
    }
    write_files(box.store, files)
    assert "using Terraform 1.9.8 in place of 1.5.7" in box.terraform("validate").stderr


def test_uninstall_while_in_use(box):
    box.tfwrap("add", binaries.real("1.5.7"))
    box.write({".terraform-version": "1.5.7"})
    with box.start("terraform", "console", stdin=subprocess.PIPE) as console:
        while os.path.basename(os.path.realpath(f"/proc/{console.pid}/exe")) != "terraform":
            assert console.poll() is None
            time.sleep(0.01)
        box.tfwrap("uninstall", "1.5.7")
        assert console.communicate("1 + 1\n") == ("2\n", "")
    assert box.installed() == []
