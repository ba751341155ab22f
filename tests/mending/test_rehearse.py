"""`rehearse --fix`, on a branch where a bot has moved a module."""

from tests.mending.projects import resource, variable

CALL = 'module "m" {\n  source = "SOURCE"\n\n  old = "a"\n}\n'


def bumped(project, more_in_new=""):
    """Returns the commit that the bot started from."""
    project.publish(
        variable("old") + resource("a", "var.old"), variable("new") + resource("a", "var.new") + more_in_new
    )
    project.write({"main.tf": CALL})
    project.apply()
    project.box.tfwrap("lock", "--modules")
    base = project.repository.commit({})
    project.repository.commit({"main.tf": CALL.replace("SOURCE", f"{project.module.source}?ref=v2.0.0")})
    return base


def test_the_call_and_the_module_lock_are_mended_and_the_branch_then_agrees(project):
    base = bumped(project)
    report = project.box.tfwrap("rehearse", "--fix", "--base", base).stdout
    assert "old becomes new (main.tf:4)" in report
    assert project.repository.git("diff", "--name-only").split() == [".tfwrap.lock", "main.tf"]
    assert 'new = "a"' in project.read()
    assert "agrees" in project.box.tfwrap("rehearse", "--base", base).stdout


def test_only_the_lock_is_written_if_the_edits_do_not_reach_agreement(project):
    base = bumped(project, more_in_new=resource("b", "1"))
    report = project.box.tfwrap("rehearse", "--fix", "--base", base, status=1).stdout
    assert "Edits that help, and were not written" in report
    assert project.repository.git("diff", "--name-only").split() == [".tfwrap.lock"]
