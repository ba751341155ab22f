"""What a shim says on stderr before it runs the binary, or in place of that."""

from tfwrap.base.messages import Message
from tfwrap.base.text import paint, printable
from tfwrap.workflows.call import Decision


def render(decision: Decision, *, colour: bool) -> str:
    notices = list(decision.notices)
    if decision.announcement:
        from tfwrap.report.choice import one_line

        notices.insert(0, Message("", one_line(decision.announcement)))
    parts = [render_message(message, colour=colour) for message in notices]
    if decision.findings:
        from tfwrap.report import text

        parts.append(text.render(decision.findings, colour=colour, chosen_by=decision.choice.source))
    parts += [render_message(message, colour=colour) for message in decision.addresses.messages]
    if decision.stop:
        parts += _way_out(decision)
        parts.append(f"tfwrap: {decision.root.tool.command} was not run.{_override(decision)}\n")
    return "".join(parts)


def _override(decision: Decision) -> str:
    if decision.stopped_by_policy:
        return " No setting overrides a policy."
    if any(message.only_fails for message in decision.addresses.messages):
        return ""  # the binary would refuse the address too
    return " TFWRAP_CHECKS=warn runs it anyway."


def _way_out(decision: Decision) -> list[str]:
    """Say how to move to a clean release, since no finding moves a project by itself."""
    for finding in decision.findings:
        if finding.severity == "error" and finding.culprit:
            command = printable(finding.culprit.command)
            return [f"tfwrap: to change this {finding.culprit.kind}'s version, run `{command}`.\n"]
        if finding.severity == "error" and finding.clean_releases:
            nearest = finding.clean_releases[0]
            return [f"tfwrap: to change this project's release, run `tfwrap upgrade --to {nearest}`.\n"]
    return []


def render_message(message: Message, *, colour: bool) -> str:
    lead = "tfwrap: "
    if message.severity:
        lead += f"{paint(message.severity, message.severity, colour)}: "
    lines = [lead + printable(message.text), *(f"    {printable(line)}" for line in message.lines)]
    return "".join(f"{line}\n" for line in lines)
