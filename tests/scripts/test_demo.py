from tests.support import binaries


def test_the_demo(box):
    box.mirror.add_real("1.5.7", "1.9.8", "1.10.0")
    env = {"PATH": "/usr/bin:/bin", "TFWRAP_HOME": box.store}
    result = box.run(binaries.CHECKOUT / "scripts/demo", env=env)
    assert "error[sibling-provider]" in result.stderr
    assert "as -target=module.gateway.module.proxy" in result.stderr
    assert "4 added" in result.stdout
    assert "1 to destroy" in result.stdout
    assert "moved Terraform 1.5.7 to 1.9.8" in result.stdout
