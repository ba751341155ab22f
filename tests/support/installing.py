"""Installing tfwrap as a user would, but from the wheels that scripts/get-tools downloaded."""

import os
import shutil
import subprocess
import sys

from tests.support import binaries


def offline_pip():
    wheels = [str(folder) for folder in binaries.TOOLS.glob("wheels-*")] or binaries.missing("the wheels")
    return {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": " ".join(wheels), "PIP_CONFIG_FILE": os.devnull}


def install_checkout(venv, source):
    """Gives the new environment's bin folder."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    pip = [sys.executable, "-m", "pip", "--python", venv / "bin" / "python", "install", "-q", source]
    subprocess.run(pip, check=True, env=os.environ | offline_pip())
    return venv / "bin"


def published(folder):
    """A git repository of the checkout as it is now, committed or not."""
    target = folder / "published"
    skipped = shutil.ignore_patterns(".git", ".venv*", ".tools", ".*_cache", "__pycache__", "tests")
    shutil.copytree(binaries.CHECKOUT, target, ignore=skipped)
    script = "git init -q; git add -A; git -c user.name=t -c user.email=t@example.com commit -qm."
    subprocess.run(["sh", "-ec", script], cwd=target, check=True)
    return target
