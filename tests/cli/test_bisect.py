import pytest

from tests.support.backends import HttpBackend
from tests.support.mirror import PLATFORM, stand_in, zipped
from tests.support.upgrading import apply, leftovers, only_have, snapshot, use_project

RULE = "import-for-each-single-resource"


def test_bisect_finds_the_first_bad_release_and_leaves_the_project_alone(box):
    box.have("1.7.5", "1.8.5", "1.9.8", "1.10.0")
    box.copy(f"{RULE}/bad")
    box.write({"call.tf": 'module "m" {\n  source = "../shared"\n}\n', "../shared/main.tf": ""})
    before = sorted(box.project.parent.rglob("*"))
    args = ["--good", "1.7.5", "--bad", "1.10.0", "--", "validate"]
    output = box.tfwrap("bisect", *args, env={"TFWRAP_OFFLINE": "1"}).stdout
    assert output.startswith("first bad release: Terraform 1.10.0 (last good: 1.9.8)")
    assert f"this looks like {RULE}" in output
    assert sorted(box.project.parent.rglob("*")) == before


def test_bisect_repeats_trials_for_a_flaky_fault(box):
    flaky = f'[ "$1" = init ] && exit\necho >> {box.root}/runs\n[ $(($(grep -c "" {box.root}/runs) % 4)) != 0 ]\n'
    for patch in range(8):
        script = stand_in(f"1.9.{patch}") + (flaky.encode() if patch >= 3 else b"")
        box.mirror.add(f"1.9.{patch}", {f"{PLATFORM}.zip": zipped({"terraform": script})})
    box.write({"main.tf": ""})
    assert "1.9.3 (last good: 1.9.2)" in box.tfwrap("bisect", "--good", "1.9.0", "--bad", "1.9.7", "--", "plan").stdout
    assert (
        "did not fail on 1.9.2"
        in box.tfwrap("bisect", "--good", "1.9.0", "--bad", "1.9.2", "--", "plan", status=1).stderr
    )


@pytest.mark.parametrize(
    "line",
    [
        "apply",
        "destroy",
        "test",
        "refresh",
        "state rm a.b",
        "taint a.b",
        "init -force-copy",
        "workspace new x",
        "future",
    ],
)
def test_bisect_refuses_commands_that_change_things(box, line):
    stderr = box.tfwrap("bisect", "--good", "1.5.7", "--bad", "1.9.8", "--", *line.split(), status=2).stderr
    assert "changes no infrastructure or state" in stderr


def test_bisect_finds_the_first_release_whose_plan_differs_and_reads_files_beside_the_project(box):
    only_have(box, "1.8.5", "1.9.8", "1.10.0", "1.15.5")
    use_project(box, "yaml-number")
    (box.project / "sizes.yaml").rename(box.project.parent / "sizes.yaml")
    main = box.project / "main.tf"
    main.write_text(main.read_text().replace("${path.module}/", "../"))
    apply(box, "1.8.5")
    before = snapshot(box.project.parent)
    output = box.tfwrap("bisect", "--good", "1.8.5", "--bad", "1.15.5", "--compare-plans").stdout
    assert output.splitlines() == [
        "first bad release: Terraform 1.10.0 (last good: 1.9.8)",
        "  -/+ terraform_data.database",
        "    triggers_replace forces replacement",
    ]
    same = box.tfwrap("bisect", "--good", "1.8.5", "--bad", "1.9.8", "--compare-plans", status=1)
    assert "1.9.8 plans the same as 1.8.5" in same.stderr
    assert (snapshot(box.project.parent), leftovers(box)) == (before, [])


def test_bisect_takes_no_lock_even_when_asked_to(box):
    only_have(box, "1.5.7", "1.7.5")
    use_project(box, "sensitive-branch")
    with HttpBackend() as backend:
        box.write({"backend.tf": backend.block(), "more.tf": 'locals {\n  a = file("../x")\n}\n', "../x": ""})
        args = ["--good", "1.5.7", "--bad", "1.7.5", "--repeat", "1", "--", "plan", "-lock=true"]
        assert "1.7.5 (last good: 1.5.7)" in box.tfwrap("bisect", *args).stdout
        assert {method for method, _ in backend.requests} == {"GET"}


def test_offline_bisect_uses_a_mirror_on_disk(box):
    box.have("1.9.8", "1.15.5")
    box.mirror.add_real("1.10.0")
    box.tfwrap("mirror", box.root / "mirror", "1.10.0")
    box.write({"main.tf": 'output "o" {\n  value = yamldecode("1_0") + 1\n}\n'})
    env = {"TFWRAP_OFFLINE": "1", "TFWRAP_MIRROR": box.root / "mirror"}
    output = box.tfwrap("bisect", "--good", "1.9.8", "--bad", "1.15.5", "--repeat", "1", "--", "plan", env=env).stdout
    assert output.startswith("first bad release: Terraform 1.10.0 (last good: 1.9.8)")
