import pytest

from tfwrap.base.secrets import is_secret_name
from tfwrap.base.text import without_credentials


@pytest.mark.parametrize(
    "name",
    ["TF_ENCRYPTION", "AWS_ACCESS_KEY_ID", "sshkey", "basic_auth", "Authorization", "conn_str", "sig", "PGPASSWORD"],
)
def test_a_name_that_suggests_a_secret_is_one(name):
    assert is_secret_name(name)


@pytest.mark.parametrize("name", ["GIT_AUTHOR_NAME", "bucket", "region", "assign_public_ip"])
def test_a_plain_name_is_not(name):
    assert not is_secret_name(name)


def test_a_url_loses_the_values_of_the_same_names():
    url = "https://example.test/m.zip?ref=v1&auth=a&X-Amz-Signature=b&sig=c&passphrase=d"
    assert without_credentials(url).endswith("?ref=v1&auth=...&X-Amz-Signature=...&sig=...&passphrase=...")
