"""What a shim says on stderr before it runs the binary, or in place of that."""

from tfwrap.base.messages import Message
from tfwrap.base.text import paint, printable
from tfwrap.workflows.call import Decision


def render(decision: Decision, *, colour: bool) -> str:
    parts = [render_message(message, colour=colour) for message in decision.notices]
    if decision.findings:
        from tfwrap.report import text

        parts.append(text.render(decision.findings, colour=colour, chosen_by=decision.choice.source))
    parts += [render_message(message, colour=colour) for message in decision.addresses.messages]
    if decision.stop:
        parts.append(f"tfwrap: {decision.root.tool.command} was not run. TFWRAP_CHECKS=warn runs it anyway.\n")
    return "".join(parts)


def render_message(message: Message, *, colour: bool) -> str:
    lead = "tfwrap: "
    if message.severity:
        lead += f"{paint(message.severity, message.severity, colour)}: "
    lines = [lead + printable(message.text), *(f"    {printable(line)}" for line in message.lines)]
    return "".join(f"{line}\n" for line in lines)
