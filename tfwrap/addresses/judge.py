"""The three laws, for one address."""

import re
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

from tfwrap.addresses.grammar import MAX_LENGTH, Address, Dialect, parse, spell
from tfwrap.addresses.inventory import Level
from tfwrap.addresses.readings import Match, look_up, readings, split_list
from tfwrap.language.evaluate import Evaluator

_LOOSE_KEY = re.compile(r"""\[\\?['"“]?([^\]"'”\\]*)\\?['"”]?\]""")


class Role(NamedTuple):
    """What a command asks of an address."""

    instance: bool = False  # one resource instance, not a module or a whole resource
    several: bool = False  # it may be given more than once, so a list can be split
    must_exist: bool = True
    from_state: bool = False  # the command looks only in the state


class Verdict(NamedTuple):
    action: str  # keep, rewrite, warn (and run as typed) or stop
    addresses: tuple[Address, ...] = ()  # what it was read as
    problem: str = ""
    advice: str = ""  # introduces the suggestions
    suggestions: tuple[Address, ...] = ()
    invalid: bool = False  # the binary would refuse it, rather than do nothing


class Judge:
    def __init__(self, evaluator: Evaluator, dialect: Dialect, read_state: Callable[[], list[Address] | None]) -> None:
        self.evaluator = evaluator
        self.dialect = dialect
        self._read_state = read_state
        self._configured = Level(evaluator, evaluator.root, [])

    @cached_property
    def state(self) -> list[Address] | None:
        return self._read_state()

    @cached_property
    def root(self) -> Level:
        return Level(self.evaluator, self.evaluator.root, self.state) if self.state else self._configured

    def judge(self, text: str, role: Role) -> Verdict:
        if len(text) > MAX_LENGTH:
            return Verdict("keep")
        typed = parse(text, self.dialect)
        if typed:
            match = look_up(typed, self._configured, self.dialect)
            if match.status == "found" and self._fits(typed, match, role):
                return Verdict("keep", (typed,))  # and the state, which may be large, was not read
            if not role.must_exist or (self.dialect.legacy and role.from_state and not role.instance):
                return Verdict("keep", (typed,))  # in 0.11, `state` matches a resource in any module
            match = look_up(typed, self.root, self.dialect)
            if match.status != "missing":
                return self._checked(Verdict("keep", (typed,)), text, role)
        found = readings(text, self.root)
        if typed and self.state is None:
            verdict = self._refusal(text, typed, found)
            return verdict._replace(
                action="warn", addresses=(typed,), problem=f"{verdict.problem}; the state may have it"
            )
        listed = self._list(text, role) if role.several else None
        if len(found) == 1 and not listed:
            same = spell(found[0]) == text
            return self._checked(Verdict("keep" if same else "rewrite", (found[0],)), text, role)
        if listed and not found:
            return listed
        return self._refusal(text, typed, found)

    def _list(self, text: str, role: Role) -> Verdict | None:
        parts = split_list(text) if "," in text else []
        if not parts or parts == [text.strip()]:
            return None
        verdicts = [self.judge(part, role._replace(several=False)) for part in parts]
        if refused := next((each for each in verdicts if each.action == "stop" or not each.addresses), None):
            return refused._replace(invalid=True)
        doubts = "; ".join(each.problem for each in verdicts if each.problem)
        return Verdict("rewrite", tuple(address for each in verdicts for address in each.addresses), doubts)

    def _fits(self, address: Address, match: Match, role: Role) -> bool:
        if not role.instance or address[-1].kind == "module":
            return not role.instance
        if address[-1].key is not None or match.entry is None:
            return True
        return None in match.entry.keys or (self.dialect.legacy and list(match.entry.keys) in ([], [0]))

    def _checked(self, verdict: Verdict, text: str, role: Role) -> Verdict:
        """For an address that names something, or may."""
        address = verdict.addresses[0]
        match = look_up(address, self.root, self.dialect)
        if not self._fits(address, match, role):
            from tfwrap.addresses.suggest import instances

            is_module = address[-1].kind == "module"
            # The state may still hold it as one instance, from before it had count or for_each.
            unsure = self.state is None and role.from_state and not is_module and verdict.action == "keep"
            what = "a module" if is_module else f"a resource with {match.entry and match.entry.repetition or 'keys'}"
            return Verdict(
                "warn" if unsure else "stop",
                verdict.addresses,
                f"{text} is {what}, and this takes one resource instance",
                "for each instance:",
                tuple(instances(address, match.entry)) if match.entry else (),
                invalid=is_module or role.from_state,
            )
        if match.status == "maybe":
            why = "its keys depend on values" if match.entry else "its module is not installed, or could not be read"
            problem = f"cannot tell whether {spell(address)} exists: {why}"
            return verdict._replace(action="warn" if verdict.action == "keep" else "rewrite", problem=problem)
        return verdict

    def _refusal(self, text: str, typed: Address | None, found: list[Address]) -> Verdict:
        from tfwrap.addresses import suggest

        if len(found) > 1:
            return Verdict(
                "stop", (), f"{text} can be read in more than one way", "write one of:", tuple(found), not typed
            )
        shape = typed or self.with_quotes(text)
        match = look_up(shape, self.root, self.dialect) if shape else None
        problem = f"{text} is not a valid address" if text.strip() else "the address is empty"
        if typed:
            problem = f"{text} is not in the configuration" + (" or the state" if self.state is not None else "")
        advice, guesses = "did you mean:", found
        if shape and match and match.entry and not guesses:
            whole = spell((*shape[: match.depth], shape[match.depth]._replace(key=None)))
            guesses = suggest.with_other_keys(shape, match, self.root, self.dialect)
            if guesses and None not in match.entry.keys:
                advice = f"{whole} has these instances:"
            elif match.entry.configured is None and shape[match.depth].key is None:
                problem += f": {whole} has {match.entry.repetition}, so it needs a key"
        if not guesses:
            near = (shape[: match.depth], match.level) if shape and match else None
            guesses = suggest.similar(text, self.root, near)
        if shape and match and not typed and (self.state is None or match.status == "maybe"):
            advice, guesses = "did you mean:", [shape, *guesses[:2]]  # it may well exist, for all we know
        # 0.11's grammar is looser than ours.
        action = "warn" if self.dialect.legacy and not typed else "stop"
        return Verdict(action, (), problem, advice, tuple(guesses), not typed)

    def with_quotes(self, text: str) -> Address | None:
        """What it would be with its keys quoted. It need not exist."""
        return parse(_LOOSE_KEY.sub(lambda key: key[0] if key[1].isdigit() else f'["{key[1]}"]', text), self.dialect)
