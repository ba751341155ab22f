import pytest

from tests.support.files import world_in, write_files
from tfwrap.base.tools import TERRAFORM
from tfwrap.facts.module_writes import ModuleWrites

FILES = ["app/fn.zip", "app/index.py", "app/out/a.json", "app/run.sh", "top.zip"]
LOCAL_EXEC = 'resource "terraform_data" "a" {\n  provisioner "local-exec" { command = "./run.sh" }\n}'


def archive(path):
    return f'data "archive_file" "a" {{ output_path = {path} }}\n'


def file(path, mode="resource"):
    return f'{mode} "local_file" "a" {{ filename = {path} }}\n'


@pytest.mark.parametrize(
    ("text", "written"),
    [
        (archive('"${path.module}/fn.zip"'), ["app/fn.zip"]),
        (archive('"${path.module}/../top.zip"'), ["top.zip"]),
        (archive("local.out") + 'locals { out = "${path.module}/${var.name}.zip" }', ["app/fn.zip"]),
        (archive("var.path"), ["app/fn.zip", "top.zip"]),
        (archive('"build/fn.zip"'), []),
        (file('var.a ? "${path.module}/out/${var.name}" : "elsewhere"'), ["app/out/a.json"]),
        (file('format("%s/%s", path.module, var.name)'), FILES[:4]),
        (file("var.path"), []),
        (file('"${path.module}/index.py"', "data"), []),
        (file("local.a") + "locals { a = local.a }", []),
        (LOCAL_EXEC, ["app/fn.zip", "app/index.py", "app/out/a.json", "top.zip"]),
        ('data "external" "a" { program = ["python3", "${path.module}/index.py"] }', FILES[::2]),
        ('module "inner" { source = "./inner" }', ["app/out/a.json"]),
    ],
)
def test_a_module_may_rewrite_only_what_its_configuration_can_write(tmp_path, text, written):
    inner = file('"${path.module}/../out/a.json"')
    write_files(tmp_path, {"app/main.tf": text + "\n", "app/inner/main.tf": inner, "examples/main.tf": LOCAL_EXEC})
    writes = ModuleWrites(world_in(tmp_path), TERRAFORM, str(tmp_path), "app")
    assert list(filter(writes.include, FILES)) == written
