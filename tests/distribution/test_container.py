"""The Dockerfile's steps under bubblewrap: this machine's /usr, and the image's /opt, /etc and /work."""

import json
import os
import re
import shutil
import signal
import sys
from pathlib import Path

from tests.support import binaries
from tests.support.files import write_files
from tests.support.installing import offline_pip, published
from tests.support.synthetic import SLOW

DOCKERFILE = dict(re.findall(r"^([A-Z]+) (.*)", (binaries.CHECKOUT / "Dockerfile").read_text(), re.M))


def test_the_image(box):
    box.mirror.add_real("1.9.8")
    box.mirror.add_stand_ins("1.5.7")
    root = box.root / "image"
    for name in ("etc", "opt", "usr", "src", "proc", "dev", "tmp"):
        (root / name).mkdir(parents=True)
    (root / "bin").mkdir()
    (root / "bin/sh").symlink_to("/usr/bin/sh")
    write_files(root, {"etc/passwd": "root:x:0:0:root:/root:/bin/sh\n", "root/.aws/.keep": ""})
    for name in ("lib", "lib64", "sbin"):
        (root / name).symlink_to(f"usr/{name}")
    shutil.copy(box.root / "key.asc", root / "etc")
    python = Path(sys.base_prefix)
    base = [binaries.program("bwrap"), "--unshare-user"]
    mounts = [
        "--ro-bind",
        "/usr",
        "/usr",
        "--ro-bind",
        python,
        python,
        "--proc",
        "/proc",
        "--dev",
        "/dev",
        "--tmpfs",
        "/tmp",
    ]
    env = {name: None for name in box.env if not name.startswith(("CHECKPOINT", "TFWRAP", "HTTPS", "NO_"))}
    env |= {"PATH": f"{python}/bin:/usr/bin", "TFWRAP_SIGNING_KEY": "/etc/key.asc"}

    wheels = offline_pip()["PIP_FIND_LINKS"].split()[0]
    sources = ["--ro-bind", published(box.root), "/src", "--ro-bind", wheels, "/tmp/wheels"]
    building = env | offline_pip() | {"PIP_FIND_LINKS": "/tmp/wheels", "TERRAFORM_VERSIONS": "1.9.8"}
    step = DOCKERFILE["RUN"].removeprefix("--mount=type=bind,target=/src ").split()
    box.run(*base, "--uid", "0", "--bind", root, "/", *mounts, *sources, *step, env=building)

    env |= dict(pair.replace("$PATH", env["PATH"]).split("=") for pair in DOCKERFILE["ENV"].split())
    work = DOCKERFILE["WORKDIR"]
    mounts = ["--bind", box.project, work, *mounts]  # first, as this machine's Python may lie under that path
    entrypoint = ["--chdir", work, *json.loads(DOCKERFILE["ENTRYPOINT"])]
    # A uid that the image has never heard of, no HOME, a read-only root, and nothing between PID 1 and the signal.
    docker_run = [*base, "--uid", "54321", "--unshare-pid", "--as-pid-1", "--ro-bind", root, "/", *mounts]
    docker_run += entrypoint
    box.copy(binaries.CHECKOUT / "examples/gateway", pin="1.9.8")
    box.mirror.requests.clear()
    box.run(*docker_run, "init", env=env)
    assert "1 to add" in box.run(*docker_run, "plan", "-target=gateway.proxy", env=env).stdout
    assert box.mirror.requests == []
    assert box.run(*docker_run, "version", env=env | {"TFWRAP_VERSION": "1.5.7"}).stdout.startswith("Terraform v1.5.7")

    # As the image's own example runs: its default user, with that user's home, and a mount that only its owner may use.
    assert "USER" not in DOCKERFILE
    write_files(box.root, {"aws/config": "from the mount"})
    box.write({"home.tf": 'output "home" {\n  value = file(pathexpand("~/.aws/config"))\n}\n'})
    box.project.chmod(0o700)
    as_root = [*base, "--uid", "0", "--bind", root, "/", *mounts, "--bind", box.root / "aws", "/root/.aws"]
    as_root += entrypoint
    assert "from the mount" in box.run(*as_root, "plan", "-out=saved", env=env | {"HOME": "/root"}).stdout
    (box.project / "home.tf").unlink()

    box.write({"slow.tf": SLOW})
    with box.start(*docker_run, "apply", "-auto-approve", env=env) as process:
        assert any("42s" in line for line in process.stdout)
        first = int(Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text())
        assert os.readlink(f"/proc/{first}/exe").endswith("/terraform")
        os.kill(first, signal.SIGTERM)
        assert "Gracefully shutting down" in process.stdout.read()
    assert not (box.project / ".terraform.tfstate.lock.info").exists()
