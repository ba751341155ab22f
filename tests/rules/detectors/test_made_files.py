from tests.rules.detectors.changes import run, severities
from tests.support.files import write_files

WRITER = 'resource "terraform_data" "writer" {\n  provisioner "local-exec" {\n    command = "touch marker"\n  }\n}\n'
READER = """\
resource "terraform_data" "reader" {
  input = [fileexists("${path.module}/marker"), terraform_data.writer.id]
}
"""


def test_a_file_that_apply_makes_is_no_fault_once_it_is_made(tmp_path):
    write_files(tmp_path, {"main.tf": WRITER + READER})
    assert severities(tmp_path, "file-made-by-apply", "1.13.5", "apply") == ["error"]
    assert "inconsistent result" in " ".join(
        run("1.13.5", tmp_path, "apply", "-auto-approve", "-no-color").stderr.split()
    )
    assert severities(tmp_path, "file-made-by-apply", "1.13.5", "apply") == []
    (tmp_path / "marker").unlink()
    assert severities(tmp_path, "file-made-by-apply", "1.13.5", "apply") == []
    assert run("1.13.5", tmp_path, "apply", "-auto-approve").returncode == 0


def test_a_reader_that_may_run_before_the_writer_is_only_warned(tmp_path):
    write_files(tmp_path, {"main.tf": WRITER + READER.replace(", terraform_data.writer.id", "")})
    assert severities(tmp_path, "file-made-by-apply", "1.13.5", "apply") == ["warning"]
