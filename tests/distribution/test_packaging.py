import shutil
import subprocess
import sys
import zipfile

import pytest

from tests.support import binaries
from tests.support.installing import install_checkout, published


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_installed_outside_the_checkout_it_runs_with_its_rules(box, route):
    source = published(box.root)
    if route == "wheel":
        subprocess.run(
            [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", box.root], cwd=source, check=True
        )
        (wanted,) = box.root.glob("*.whl")
        names = zipfile.ZipFile(wanted).namelist()
        assert sum(name.endswith("/rule.toml") for name in names) == len(list(source.glob("rules/*/rule.toml")))
        assert not any(name.endswith(".tf") for name in names)
    else:
        wanted = f"git+{source.as_uri()}"
    programs = install_checkout(box.root / "a venv with spaces", wanted)
    shutil.rmtree(source)
    box.run(programs / "tfwrap", "setup")
    box.copy(binaries.CHECKOUT / "examples/sibling-provider")
    assert "error[sibling-provider]" in box.run(box.store / "bin/terraform", "plan", status=1).stderr
    assert not (box.store / "cache/rules").exists()
    shutil.rmtree(programs.parent)
    assert "tfwrap setup" in box.run(box.store / "bin/terraform", "plan", status=1).stderr
