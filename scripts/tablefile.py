# SPDX-License-Identifier: BSD-3-Clause
"""Reads well-formed tables for the scripts beside it. The library is what reports mistakes."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from pathlib import Path

BUILT_IN = Path(__file__).resolve().parent.parent / "src" / "table" / "data"

EVENT = re.compile(r"(\S+)\s+(.*?)(?:\s+(?=(?:on|leader)\s)(.*))?", re.I)
LABEL = re.compile(r"(?<![\w.])[A-Z_][\w.]*")
RULE = re.compile(r"(\w+)\s*(?:unavailable\s*:\s*(.*)|=([^;]*)(?:;\s*approximate\s*:\s*(.*))?)", re.I)


@dataclass
class Event:
    place: str  # FILE:LINE
    label: str
    family: str  # of shared units, or "perf", or empty
    name: str  # in sysfs, or a generic one; empty for a code
    terms: dict[str, int]
    counters: str  # what follows "on"
    leader: str
    origins: list[str]  # the vendor's events of a "# from A + B" comment

    @property
    def exists(self) -> bool:
        return self.name != "none"


@dataclass
class Rule:
    formula: str  # in upper case
    labels: list[str]
    approximation: str
    unavailable: str


@dataclass
class Table:
    name: str
    header: dict[str, list[str]] = field(default_factory=dict)
    events: dict[str, Event] = field(default_factory=dict)  # by upper-case label
    rules: dict[str, list[Rule]] = field(default_factory=dict)

    @property
    def is_uncore(self) -> bool:
        return self.name.startswith("uncore-")

    @property
    def matches(self) -> list[str]:
        return self.header.get("match", [])

    def value(self, keyword: str) -> str:
        return self.header.get(keyword, [""])[0]

    def inherit(self, parent: Table) -> None:
        self.events = {**parent.events, **self.events}
        self.rules = {**parent.rules, **self.rules}
        for keyword in ("counters", "oracle"):
            if keyword in parent.header:
                self.header.setdefault(keyword, parent.header[keyword])

    def usable(self, concept: str) -> list[Rule]:
        """The concept's alternatives, without those that need an event that this core lacks."""
        rules = self.rules.get(concept, [])
        return [rule for rule in rules if all(self.events[x].exists for x in rule.labels)]

    def used_events(self) -> list[Event]:
        labels = {label for concept in self.rules for rule in self.usable(concept) for label in rule.labels}
        labels |= {self.events[label].leader for label in labels} - {""}
        return [self.events[label] for label in sorted(labels)]


def parse_event(place: str, text: str, comment: str) -> Event:
    match = EVENT.fullmatch(text)
    if not match:
        raise ValueError(f"{place}: cannot read this event")
    label, encoding, options = match.groups("")
    family, _, encoding = "".join(encoding.lower().split()).rpartition("::")
    pairs = [term.partition("=") for term in encoding.split(",")]
    name = "" if pairs[0][1] else pairs.pop(0)[0]
    counters = re.search(r"\bon\s+(fixed|pair|[-\d,\s]+)", options.lower())
    leader = re.search(r"\bLEADER\s+(\S+)", options.upper())
    origins = re.fullmatch(r"\s*from\s+([\w.]+(?:\s*\+\s*[\w.]+)*)\s*", comment)
    return Event(
        place=place,
        label=label,
        family=family,
        name=name,
        terms={term: int(value or "1", 0) for term, _, value in pairs},
        counters="".join(counters[1].split()) if counters else "",
        leader=leader[1] if leader else "",
        origins=re.findall(r"[\w.]+", origins[1]) if origins else [],
    )


def parse(path: Path) -> Table:
    table = Table(path.stem.lower())
    for number, line in enumerate(path.read_text(encoding="utf-8-sig").splitlines(), 1):
        text, _, comment = line.partition("#")
        keyword, _, rest = " ".join(text.split()).partition(" ")
        if keyword.lower() == "event":
            event = parse_event(f"{path.name}:{number}", rest, comment)
            table.events[event.label.upper()] = event
        elif rule := RULE.fullmatch(text.strip()):
            concept, unavailable, formula, approximation = rule.groups("")
            formula = formula.strip().upper()
            rules = table.rules.setdefault(concept.upper(), [])
            rules.append(Rule(formula, LABEL.findall(formula), approximation, unavailable))
        elif keyword:
            table.header.setdefault(keyword.lower(), []).append(rest)
    return table


def read_folder(folder: Path, built_in: dict[str, Table] | None = None) -> dict[str, Table]:
    """Each table of the folder by its name, with all that it inherits."""
    paths = [path for path in sorted(folder.glob("[!.]*")) if path.suffix.lower() == ".table"]
    waiting = {table.name: table for table in map(parse, paths)}
    done: dict[str, Table] = {}

    def finish(name: str) -> Table:
        if name in waiting:
            table = waiting.pop(name)
            if table.value("extends"):
                table.inherit(finish(table.value("extends").lower()))
            done[name] = table
        known = {**(built_in or {}), **done}
        if name not in known:
            raise ValueError(f"{folder}: the table {name} is missing, or extends itself")
        return known[name]

    return {name: finish(name) for name in list(waiting)}
