import pytest

from tfwrap.base.tools import OPENTOFU, TERRAFORM
from tfwrap.objects.provider_source import BUILT_IN, implied_source, parse_provider_source, stored_source


@pytest.mark.parametrize(
    ("text", "full"),
    [
        ("tls", "registry.opentofu.org/hashicorp/tls"),
        ("HashiCorp/TLS", "registry.opentofu.org/hashicorp/tls"),
        ("registry.terraform.io/hashicorp/google-beta", "registry.terraform.io/hashicorp/google-beta"),
        ("example.test:443/a/b", "example.test/a/b"),
        ("example.test:8443/a/b", "example.test:8443/a/b"),
    ],
)
def test_a_source_gets_the_registry_of_the_tool_only_if_it_names_none(text, full):
    assert str(parse_provider_source(text).for_tool(OPENTOFU)) == full


@pytest.mark.parametrize("text", ["", "a//b", "a/b/c/d", "a/b ", "../b", "a/b/.."])
def test_other_text_is_no_source(text):
    assert parse_provider_source(text) is None


def test_a_source_with_no_host_matches_both_public_registries_and_no_other():
    short = parse_provider_source("hashicorp/tls")
    assert short.matches(short.for_tool(TERRAFORM)) and short.matches(short.for_tool(OPENTOFU))
    assert not short.matches(parse_provider_source("example.test/hashicorp/tls"))
    assert not short.for_tool(TERRAFORM).matches(short.for_tool(OPENTOFU))


def test_a_state_names_the_source_from_0_13_on():
    assert stored_source('module.a.provider["terraform.io/builtin/terraform"].b') == implied_source("terraform")
    assert implied_source("terraform") == BUILT_IN
    assert stored_source("provider.aws") is None
