import json
import re

from tests.support.files import world_in
from tfwrap.assessment.assessments import Assessment, Change
from tfwrap.assessment.verdicts import Trial, Verdict
from tfwrap.base.tools import TERRAFORM
from tfwrap.objects.provider_source import parse_provider_source
from tfwrap.project.session import Root
from tfwrap.rehearsal.comparison import Comparison, Reached
from tfwrap.rehearsal.differences import Difference
from tfwrap.report.assessments import Style
from tfwrap.report.rehearse import render_markdown, render_text
from tfwrap.report.rehearse_github import render_annotations
from tfwrap.report.rehearse_json import render_json
from tfwrap.versions.subjects import ProviderSubject, WrittenMove
from tfwrap.workflows.rehearse.results import Review, RootReview

STYLE = Style(world_in("/repo"))


def result(root, version="4.2.0", differing=0):
    subject = ProviderSubject(
        root=Root(TERRAFORM, f"/repo/{root}"), current=None, source=parse_provider_source("hashicorp/tls")
    )
    move = WrittenMove(subject, "4.1.0", version, f"/repo/{root}/.terraform.lock.hcl", 5, None)
    found = tuple(
        Difference(f"module.{root}.tls_cert.n{n}", "no change", "replace", ("key",)) for n in range(differing)
    )
    comparison = Comparison(root, "default", Reached.PLAN, differences=found)
    trial = Trial(root, "the base", comparison, Verdict.DIFFERS if differing else Verdict.AGREES)
    assessment = Assessment(Change(subject.root, (move,)), root, trial.verdict, trials=[trial])
    return RootReview(root, [move], assessment=assessment, blamed={move: assessment} if differing else {})


def review(*results):
    return Review("main", "0" * 40, results)


def test_every_format_leads_with_what_moved_and_the_verdict_and_puts_the_worst_first():
    found = review(result("a"), result("b", differing=1), result("c"))
    headline = "hashicorp/tls 4.1.0 to 4.2.0: differs in 1 root, agrees in 2 roots"
    text = render_text(found, STYLE)
    assert [line for line in text.splitlines() if line[:1].strip()] == [
        headline,
        "Why: in b, hashicorp/tls 4.2.0 would replace module.b.tls_cert.n0",
        "Next: review the differences below and accept those that you want",
        "hashicorp/tls 4.1.0 to 4.2.0: differs in b",
        "hashicorp/tls 4.1.0 to 4.2.0: agrees in a and c",
    ]
    assert render_markdown(found, STYLE).replace("\\", "").startswith(f"### {headline}\n")
    assert json.loads(render_json(found, STYLE))["verdict"] == "differs"
    places = [line.partition(",title")[0] for line in render_annotations(found, STYLE).splitlines()]
    levels = {"b": "error", "a": "notice", "c": "notice"}
    assert places == [f"::{level} file={root}/.terraform.lock.hcl,line=5" for root, level in levels.items()]


def test_markdown_for_200_roots_fits_a_comment_and_keeps_each_verdict():
    for versions in (["4.2.0"] * 200, [f"4.2.{number}" for number in range(200)]):
        found = review(*(result(f"environments/region-{n}", each, 30) for n, each in enumerate(versions)))
        markdown = render_markdown(found, STYLE)
        assert len(markdown.encode()) < 65_536
        assert "differs in 200 roots" in markdown.partition("\n")[0]
        assert "left out for length" in markdown
    assert markdown.count("\n#### ") == 200


def test_a_roots_name_stays_text():
    found = review(result("a\n::error::x,<b>", differing=1))
    assert len(render_annotations(found, STYLE).splitlines()) == 1
    markdown = render_markdown(found, STYLE).replace("\\<", "")
    assert "<b>" not in re.sub(r"`(-/\+ )?module\.a\\n::error::x,<b>\.tls_cert\.n0`", "", markdown)  # code is no markup
    assert "\n::error" not in render_text(found, STYLE)
