import hashlib
import io
import tarfile
import zipfile

import pexpect
import pytest
from pysequoia import Cert, Tsk

from tests.support import binaries
from tests.support.files import world_in
from tests.support.mirror import KEY, PLATFORM, PUBLIC_KEY, signed, stand_in, zipped
from tfwrap.base.settings import Settings
from tfwrap.base.tools import OPENTOFU, TERRAFORM
from tfwrap.base.versions import Version
from tfwrap.binaries import signatures
from tfwrap.binaries.download import archives_for
from tfwrap.binaries.server import PublishedRelease, Server

OUTSIDE = binaries.CHECKOUT.parent / "shared" / "outside"
ARCHIVE = f"terraform_1.9.8_{PLATFORM}.zip"
SUMS = "terraform_1.9.8_SHA256SUMS"


def refused(box, message):
    result = box.terraform("version", status=1, env={"TFWRAP_VERSION": "1.9.8"})
    assert message in result.stderr
    assert result.stdout == ""
    assert [path for path in box.store.glob("versions/**/*") if path.is_file()] == []
    box.mirror.add("1.9.8")
    assert box.running(env={"TFWRAP_VERSION": "1.9.8"}) == "1.9.8"


def test_a_changed_archive(box):
    _, _, archive = box.mirror.add("1.9.8")
    box.mirror.files[archive] = zipped({"terraform": stand_in("6.6.6")})
    refused(box, f"{ARCHIVE} does not match")


def test_changed_sums(box):
    sums, _, archive = box.mirror.add("1.9.8")
    box.mirror.files[archive] = forged = zipped({"terraform": stand_in("6.6.6")})
    box.mirror.files[sums] = f"{hashlib.sha256(forged).hexdigest()}  {ARCHIVE}\n".encode()
    refused(box, f"not a trusted signature of {SUMS}")


def test_a_missing_signature(box):
    del box.mirror.files[box.mirror.add("1.9.8")[1]]
    refused(box, f"{SUMS}.sig is missing")


def test_the_wrong_key_even_when_the_mirror_offers_it(box):
    stranger = Tsk.generate("stranger")
    box.mirror.add("1.9.8", key=stranger)
    box.mirror.files["/terraform/signing-key.asc"] = str(stranger.extract_certificate()).encode()
    refused(box, f"{SUMS}.sig is not a trusted signature")


def test_by_default_only_the_vendors_key_is_trusted(box, outside):
    box.mirror.add("1.9.8")
    stderr = box.tfwrap("install", "1.9.8", status=1, env={"TFWRAP_SIGNING_KEY": None}).stderr
    assert "not a trusted signature" in stderr
    assert (box.installed(), outside.requests) == ([], [])


def test_another_releases_genuine_sums(box):
    for old, new in zip(box.mirror.add("1.5.7"), box.mirror.add("1.9.8"), strict=True):
        box.mirror.files[new] = box.mirror.files[old]
    refused(box, f"{SUMS} is signed, but lists no archive of Terraform 1.9.8")


@pytest.mark.parametrize("which", range(3))
def test_a_login_page_with_status_200(box, which):
    box.mirror.files[box.mirror.add("1.9.8")[which]] = b"<html><body>Sign in</body></html>"
    refused(box, ARCHIVE if which == 2 else SUMS)


def test_an_archive_that_expands_without_end(box):
    buffer = io.BytesIO()
    with (
        zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("terraform", "w") as entry,
    ):
        for _ in range(513):
            entry.write(bytes(2**20))
    box.mirror.add("1.9.8", {f"{PLATFORM}.zip": buffer.getvalue()})
    refused(box, "expands to more than 512 MiB")


@pytest.mark.parametrize("content", [zipped({"../terraform": b"x", "/terraform": b"x"}), b"not a zip"])
def test_a_signed_archive_without_the_binary(box, content):
    box.mirror.add("1.9.8", {f"{PLATFORM}.zip": content})
    refused(box, ARCHIVE)


def test_entries_that_climb_out_are_never_written(box):
    entries = {"../../../../../../escaped": b"x", f"{box.root}/escaped": b"x", "terraform": stand_in("1.9.8")}
    box.mirror.add("1.9.8", {f"{PLATFORM}.zip": zipped(entries)})
    box.tfwrap("install", "1.9.8")
    assert list(box.root.rglob("escaped")) == []


def test_opentofu_from_a_mirror_that_has_only_tarballs(box):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, content in (("../escaped", b"x"), ("tofu", stand_in("1.9.1", "OpenTofu"))):
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    _, _, absent = box.mirror.add("tofu 1.9.1", {f"{PLATFORM}.zip": b"", f"{PLATFORM}.tar.gz": buffer.getvalue()})
    del box.mirror.files[absent]
    assert box.running("tofu", env={"TFWRAP_VERSION": "1.9.1"}) == "1.9.1"
    assert list(box.root.rglob("escaped")) == []


def test_the_signature_that_names_the_key_is_preferred(box):
    sums, plain, _ = box.mirror.add("1.9.8")
    box.mirror.files[f"{sums}.72D7468F.sig"] = box.mirror.files[plain]
    box.mirror.files[plain] = signed(box.mirror.files[sums], Tsk.generate("a retired key"))
    box.tfwrap("install", "1.9.8")


def test_a_key_with_the_vendors_fingerprint_may_come_from_the_mirror_and_is_kept(mirror, tmp_path):
    vendor = OPENTOFU._replace(
        fingerprint=KEY.extract_certificate().fingerprint.upper(), key_url=f"{mirror.url}/vendor"
    )
    mirror.add("tofu 1.9.1")
    world = world_in(tmp_path, {"TFWRAP_HOME": str(tmp_path)})
    world.writable_home = str(tmp_path)
    for path in ("/tofu/signing-key.asc", None):
        mirror.files |= {path: PUBLIC_KEY.encode(), **({} if path else {"/tofu/signing-key.asc": None})}
        world.forget(str(tmp_path))
        assert Server(world, vendor, Settings(mirror=mirror.url)).release(Version(1, 9, 1)).checksums


def test_the_shipped_keys_are_the_vendors():
    forms = Cert.split_file(signatures.shipped_key(TERRAFORM))
    assert [form.fingerprint.upper() for form in forms] == [TERRAFORM.fingerprint] * 2
    assert [form.expiration.year for form in forms] == [2026, 2030]
    assert [form.fingerprint.upper() for form in Cert.split_file(signatures.shipped_key(OPENTOFU))] == [
        OPENTOFU.fingerprint
    ]


@pytest.mark.skipif(not OUTSIDE.is_dir(), reason="the vendors' published checksums are not beside the checkout")
@pytest.mark.parametrize(
    ("command", "version", "suffix"),
    [("terraform", "1.6.6", ".sig"), ("terraform", "1.14.9", ".72D7468F.sig"), ("tofu", "1.8.5", ".gpgsig")],
)
def test_the_vendors_own_signatures_verify_with_the_shipped_keys_alone(box, outside, command, version, suffix):
    name = f"{command}_{version}_SHA256SUMS"
    folder = f"/{command}/{version}"
    box.mirror.files = {f"{folder}/{each}": (OUTSIDE / each).read_bytes() for each in (name, name + suffix)}
    env = {"TFWRAP_SIGNING_KEY": None, "TFWRAP_VERSION": version}
    assert f" {version} in .tfwrap.lock" in box.tfwrap("lock", "--tool", command, env=env).stdout
    box.mirror.files[f"{folder}/{name}"] += b"\n"
    assert "not a trusted signature" in box.tfwrap("lock", "--tool", command, env=env, status=1).stderr
    assert outside.requests == []


def test_a_prerelease_of_opentofu_1_6_0_is_said_to_have_no_signature(box):
    _, signature, _ = box.mirror.add("tofu 1.6.0-rc1")
    del box.mirror.files[signature]
    said = box.tfwrap("install", "--tool", "opentofu", "1.6.0-rc1", status=1).stderr
    assert "published no OpenPGP signature for the prereleases of 1.6.0" in said


@pytest.mark.parametrize(
    ("platform", "built", "chosen"),
    [
        ("darwin_arm64", ["darwin_amd64", "linux_arm64"], ["darwin_amd64"]),
        ("darwin_arm64", ["darwin_amd64", "darwin_arm64"], ["darwin_arm64", "darwin_amd64"]),
        ("windows_arm64", ["windows_amd64"], ["windows_amd64"]),
        ("linux_arm64", ["linux_amd64", "linux_arm"], []),
    ],
)
def test_amd64_stands_in_only_where_it_is_emulated(platform, built, chosen):
    release = PublishedRelease(Version(1, 0, 1), "", {f"terraform_1.0.1_{each}.zip": "" for each in built}, {}, None)
    assert archives_for(release, platform) == [f"terraform_1.0.1_{each}.zip" for each in chosen]


def test_a_terminal_gets_a_progress_bar(box):
    box.mirror.add_real("1.9.8")
    env = box.environment({"TFWRAP_VERSION": "1.9.8", "TERM": "xterm"})
    output = pexpect.run("terraform version", env=env, cwd=box.project, timeout=120).decode()
    assert "downloading Terraform 1.9.8" in output
    assert "━" in output


def test_a_project_cannot_name_a_mirror_or_a_key(box, outside):
    box.mirror.add("1.9.8")
    box.write({".tfwrap.toml": f'mirror = "{outside.url}"\nsigning_key = "mine.asc"\n', ".terraform-version": "1.9.8"})
    (box.store / "config.toml").parent.mkdir()
    (box.store / "config.toml").write_text(f'mirror = "{box.mirror.url}"\n')
    result = box.terraform("version", env={"TFWRAP_MIRROR": None})
    assert "mirror is ignored" in result.stderr
    assert (box.installed(), outside.requests) == (["1.9.8"], [])
