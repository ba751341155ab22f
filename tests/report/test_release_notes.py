import pytest

from tfwrap.base.tools import OPENTOFU, TERRAFORM
from tfwrap.base.versions import Version
from tfwrap.language.module_source import parse_module_source
from tfwrap.objects.provider_source import parse_provider_source
from tfwrap.project.session import Root
from tfwrap.report.release_notes import release_notes
from tfwrap.versions.subjects import ModuleSubject, ProviderSubject, ReleaseSubject

ROOT = Root(TERRAFORM, "/repo")


def module(source):
    return ModuleSubject(root=ROOT, current=None, key="m", source=parse_module_source(source, TERRAFORM))


def provider(source):
    return ProviderSubject(root=ROOT, current=None, source=parse_provider_source(source).for_tool(TERRAFORM))


@pytest.mark.parametrize(
    ("subject", "page"),
    [
        (
            ReleaseSubject(root=ROOT, current=Version(1, 0, 0), tool=OPENTOFU),
            "github.com/opentofu/opentofu/releases/tag/v2.1.0",
        ),
        (provider("hashicorp/aws"), "github.com/hashicorp/terraform-provider-aws/releases/tag/v2.1.0"),
        (provider("registry.example.com/acme/aws"), None),
        (module("acme/vpc/aws//modules/a"), "github.com/acme/terraform-aws-vpc/releases?q=2.1.0"),
        (module("registry.example.com/acme/vpc/aws"), None),
        (module("git@github.com:acme/r.git//a?ref=vpc/v1.0"), "github.com/acme/r/releases/tag/vpc/v2.1"),
        (module("git::https://me:secret@gitlab.com/a/b/r.git?ref=tags/1.0.0"), "gitlab.com/a/b/r/-/tags/2.1.0"),
        (module("git::https://example.com/r.git?ref=v1.0.0"), None),
        (module("github.com/acme/r?ref=main"), None),
    ],
)
def test_a_version_links_to_its_notes_where_its_source_tells(subject, page):
    assert [link.url for link in release_notes(subject, Version(2, 1, 0))] == ([f"https://{page}"] if page else [])
