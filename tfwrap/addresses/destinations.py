"""The second address of `state mv`, which names where an object is to go."""

import re

from tfwrap.addresses.judge import AddressJudge
from tfwrap.addresses.readings import readings, with_quotes
from tfwrap.addresses.ruling import Action, Ruling, stop
from tfwrap.objects.address import MAX_LENGTH, Address, Step, parse, with_key
from tfwrap.objects.instances import Presence, look_up


def judge_destination(judge: AddressJudge, text: str, source: Address | None) -> Ruling:
    """Judge a destination. Any valid one stands; an invalid one is repaired only to one that is configured."""
    typed = parse(text, judge.dialect)
    if typed:
        return Ruling(Action.KEEP, (typed,))
    if judge.dialect.legacy or len(text) > MAX_LENGTH:
        return Ruling(Action.KEEP)  # 0.11's grammar is looser than ours
    repair = judge.certain_repair(text)
    found = []
    if repair is None:
        found = readings(text, judge.inventory.everything)
        if len(found) == 1 and found[0].faithful and judge.inventory.state_failure is None:
            repair = found[0].address
    if repair and _is_configured(judge, repair) and _is_same_kind(repair, source):
        return Ruling(Action.REWRITE, (repair,))
    problem = f"{text} is not a valid address" if text.strip() else "the destination is empty"
    if len(found) > 1:
        problem = f"{text} can be read in more than one way"
    candidates = [reading.address for reading in found] + _guesses(judge, text, source)
    usable = [address for address in dict.fromkeys(candidates) if _can_take(judge, address, source)]
    return stop(problem, invalid=True)._replace(suggestions=tuple(usable))


def _is_configured(judge: AddressJudge, address: Address) -> bool:
    return look_up(address, judge.inventory.configured, judge.dialect).presence in (Presence.FOUND, Presence.HOLLOW)


def _is_same_kind(address: Address, source: Address | None) -> bool:
    if source is None:
        return True
    if address[-1].kind != source[-1].kind:
        return False
    return address[-1].kind == "module" or _type_of(address) == _type_of(source)


def _type_of(address: Address) -> str:
    return address[-1].name.partition(".")[0]


def _guesses(judge: AddressJudge, text: str, source: Address | None) -> list[Address]:
    shape = with_quotes(text)
    if shape:
        return [shape]
    name, bracket, _ = text.strip().partition("[")
    whole = parse(name, judge.dialect)
    if whole and bracket:  # the key is empty, or cannot be read
        entry = look_up(whole, judge.inventory.configured, judge.dialect).entry
        return [with_key(whole, key) for key in entry.keys] if entry else []
    if source is None or not re.fullmatch(r"[^\W\d][\w-]*", name):
        return []
    # Only the new name was given.
    keyed = with_quotes(f"module.{text.strip()}")
    if keyed is None or len(keyed) > 1:
        return []
    if source[-1].kind != "module":
        name = f"{_type_of(source)}.{name}"
    return [(*source[:-1], Step(source[-1].kind, name, keyed[-1].key))]


def _can_take(judge: AddressJudge, address: Address, source: Address | None) -> bool:
    if not _is_same_kind(address, source):
        return False
    stored = judge.inventory.stored
    if not look_up(address, stored, judge.dialect).names_nothing:
        return False
    if source is None or source[-1].key is not None or address[-1].key is None:
        return True
    # Only one instance can be given a key.
    entry = look_up(source, stored, judge.dialect).entry
    return entry is None or list(entry.keys) == [None]
