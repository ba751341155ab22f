"""Runs each page's `console` blocks in one shell. Output that is shown must appear, in order; `...` is anything."""

import re
import sys

import pytest

from tests.support import binaries
from tests.support.files import write_files
from tests.support.installing import offline_pip, published
from tests.support.registries import real_provider
from tests.support.rule_fixtures import catalogue
from tfwrap.base.settings import Settings

PAGES = [binaries.CHECKOUT / "README.md", *sorted(binaries.CHECKOUT.glob("docs/**/*.md"))]


def commands(page):
    blocks = "".join(re.findall(r"^```console\n(.*?)^```", page.read_text(), re.M | re.S))
    pairs = [
        re.match(r"([^\n]*<<'EOF'\n.*?\nEOF|[^\n]*)\n(.*)", each, re.S)
        for each in re.split(r"^\$ ", blocks, flags=re.M)[1:]
    ]
    return [(pair[1], pair[2].splitlines()) for pair in pairs]


def _with_every_tls(box):
    """A CLI configuration that also offers the versions which the usual mirror leaves out."""
    packages = [real_provider("tls", version) for version in ("4.1.0", "4.2.0", "4.3.0")]
    mirrors = "".join(f'  filesystem_mirror {{ path = "{package.parents[5]}" }}\n' for package in packages)
    return write_files(box.root, {"cli.tfrc": f"provider_installation {{\n{mirrors}}}\n"}) / "cli.tfrc"


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda page: page.name)
def test_the_commands_do_what_the_page_shows(box, page):
    box.mirror.add_real("1.5.7", "1.9.8", "1.10.0", "1.10.3", "1.15.5")
    env = {f"GIT_{who}_{what}": "t@example.com" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}
    if page.parent.name == "guides":
        env["PATH"] = f"{box.env['PATH']}:/usr/bin:/bin"
    if page.name == "README.md":  # which starts from nothing
        pipx = box.program(box.root / "pipx/pipx", f'#!/bin/sh\nexec {sys.executable} -m pipx "$@"\n'.encode())
        env |= offline_pip() | {"PATH": f"{pipx.parent}:{box.home}/.local/bin:/usr/bin:/bin"}
    if page.name == "terragrunt-monorepo.md":
        (box.root / "programs/terragrunt").symlink_to(binaries.program("terragrunt"))
    if page.name == "maintain-a-module.md":
        env["TF_CLI_CONFIG_FILE"] = _with_every_tls(box)
    script = "".join(f'{command}\necho "@@@$?"\n' for command, _ in commands(page))
    printed = box.run("bash", "-c", f"exec 2>&1\n{script}", cwd=published(box.root), env=env).stdout
    parts = re.split(r"@@@(\d+)\n", re.sub(r"\x1b\[[0-9;]*m", "", printed))
    for (command, shown), output, status in zip(commands(page), parts[:-1:2], parts[1::2], strict=True):
        lines = (re.escape(line).replace(r"\.\.\.", ".*") for line in shown if line != "...")
        assert re.search("(?s:.*?)".join(f"^{line}$" for line in lines), output, re.M), f"{command}\n{output}"
        fails = re.search(r"(?<!0 )error|: differs", "".join(shown)) is not None
        expected = "1" if fails or "sarif" in command else "3" if ": cannot tell" in "".join(shown) else "0"
        assert status == expected, f"{command}\n{output}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", re.sub("`.*?`", "", page.read_text())):
        target = page.parent / path if path else page
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
        assert not anchor or anchor in [heading.lower().replace(" ", "-") for heading in headings]


def test_the_pages_keep_up_with_the_code():
    regressions = [rule for rule in catalogue().rules if rule.kind == "regression"]
    run = sum(rule.evidence == "run" for rule in regressions)
    readme = " ".join(PAGES[0].read_text().split())
    assert f"{len(regressions)} regressions, {run} of them" in readme
    faults = [rule for rule in catalogue().dependency_rules if not rule.fix]
    assert f"{len(faults)} faults of providers" in readme
    rewrites = len(catalogue().dependency_rules) - len(faults)
    assert f"has {rewrites} rules that make" in (binaries.CHECKOUT / "docs/reference/fixes.md").read_text()
    assert f"{rewrites} rewrites" in readme
    table = (binaries.CHECKOUT / "docs/catalogue.md").read_text()
    for source in catalogue().providers:
        newest, *_, oldest = catalogue().versions_of(source)
        count = sum(source in rule.providers for rule in faults)
        assert f"| {source} | {oldest} to {newest} | {count} |" in table
    assert f"{len(catalogue().gates)} language gates" in readme
    assert all(lasts[-1] in readme for lasts in catalogue().last_patches.values())
    listed = re.findall(r"^\| `([a-z_]+)` \|", (binaries.CHECKOUT / "docs/reference/settings.md").read_text(), re.M)
    assert sorted(listed) == sorted(Settings._fields)
