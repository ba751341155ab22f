import json
import shutil

from tests.rules.detectors.changes import run, severities
from tests.support.files import write_files
from tests.support.rule_fixtures import RULES


def test_a_recorded_backend_is_held_against_a_command_and_not_against_the_project(tmp_path):
    record = {"backend": {"type": "s3", "config": {"role_arn": None}}}
    write_files(
        tmp_path, {"main.tf": 'terraform {\n  backend "s3" {}\n}\n', ".terraform/terraform.tfstate": json.dumps(record)}
    )
    assert severities(tmp_path, "s3-needs-reconfigure", "1.10.0", "plan") == ["error"]
    assert severities(tmp_path, "s3-needs-reconfigure", "1.10.0", "init", "-reconfigure") == []
    assert severities(tmp_path, "s3-needs-reconfigure", "1.10.0") == []


def test_a_rule_sees_a_setting_that_init_recorded(tmp_path):
    record = {"backend": {"type": "s3", "config": {"kms_key_id": "alias/state", "profile": None}}}
    write_files(tmp_path, {"main.tf": 'terraform {\n  backend "s3" {}\n}\n'})
    assert severities(tmp_path, "s3-kms-alias", "1.6.0", "plan") == []
    write_files(tmp_path, {".terraform/terraform.tfstate": json.dumps(record)})
    assert severities(tmp_path, "s3-kms-alias", "1.6.0", "plan") == ["error"]


def test_an_unreadable_remote_state_stops_only_a_plan_that_reads_it(tmp_path):
    shutil.copytree(RULES / "state-has-check-blocks/bad", tmp_path, dirs_exist_ok=True)
    for flags, severity in (([], "error"), (["-target=a.b"], "warning")):
        assert severities(tmp_path, "state-has-check-blocks", "1.3.9", "plan", *flags) == [severity]
        assert (run("1.3.9", tmp_path, "plan", *flags).returncode != 0) == (severity == "error")
    assert severities(tmp_path, "state-has-check-blocks", "1.3.9", "init") == []
