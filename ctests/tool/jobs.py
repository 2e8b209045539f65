#!/usr/bin/env -S python3 -B
# SPDX-License-Identifier: BSD-3-Clause
"""Made-up files of jobs, laid out as stat and PAPI's high-level API write them.

    jobs.py papi|stat FOLDER RANKS [STEPS]

writes a solver's job of that many time steps or intervals, for timing `pmuscope report` and for its picture.
"""
import json
import math
import sys
from pathlib import Path

BYTES = "concept::MEM_BYTES"
LEFT = "the node's first rank counts this shared event for the job; with :once the first to ask does"
NEWER_MEMBERS = {"local_rank", "host", "job", "reason", "partial", "scope", "estimated", "thread"}


def count(name, value, **members):
    return {
        "event": name, "name": name, "pmu": None, "domain": None, "index": None, "value": value,
        "units": "bytes" if "BYTES" in name else "", "counted": 1.0, "exact": True, "ratio": None,
        "reason": None, "partial": None, "scope": "system" if "BYTES" in name else "command",
        "estimated": False, **members,
    }


def stat(rank, counts, end=2.0, **members):
    return {
        "format": 1, "period": "total", "start": 0.0, "end": end, "command": ["./solver"], "rank": rank,
        "exit_status": 0, "signal": None, "kernel": True, "counts": counts, "notes": [],
        "local_rank": rank, "host": "n0", "job": "7", **members,
    }


def released(document):
    """As the first release wrote it."""
    def older(members):
        return {key: value for key, value in members.items() if key not in NEWER_MEMBERS}

    return {**older(document), "counts": [older(row) for row in document["counts"]]}


def lines(*documents):
    return "".join(json.dumps(document, separators=(",", ":")) + "\n" for document in documents)


def execution(name, seconds, *values, parent=-1):
    return name, parent, round(seconds * 1e9), values


def papi(events, *threads, last_is_idle=False):
    """A thread is a list of executions. A value that is a list has the region's, and then its readings."""
    def block(depth, members, ending=""):
        return "{" + ",".join(f'\n{"  " * (depth + 1)}"{key}":{text}' for key, text in members) + (
            f'{ending}\n{"  " * depth}}}')

    def number(value):
        if not isinstance(value, list):
            return f'"{value}"'
        return block(5, [(f"read_{i}" if i else "region_value", f'"{n}"') for i, n in enumerate(value)])

    def region(name, parent, nanoseconds, values):
        fixed = [("name", f'"{name}"'), ("parent_region_id", f'"{parent}"'), ("cycles", '"77"')]
        return block(4, fixed + [("real_time_nsec", number(nanoseconds)), *zip(names, map(number, values))])

    def definition(event):
        component = "perf_event_uncore" if "uncore" in event else "perf_event"
        component = event.split(":::")[0] if ":::" in event else component
        kind = "instant" if event.endswith("=instant") else "delta"
        return block(2, [("component", f'"{component}"'), ("type", f'"{kind}"')])

    def thread(executions):
        return block(2, [("regions", block(3, [(i, region(*each)) for i, each in enumerate(executions)]))])

    names = [event.replace("=instant", "") for event in events]
    return block(0, [
        ("papi_version", '"7.2.0.0"'),
        ("cpu_info", '"A made-up processor"'),
        ("event_definitions", block(1, zip(names, map(definition, events)))),
        ("threads", block(1, enumerate(map(thread, threads)), "," if last_is_idle else "")),
    ]) + "\n"


def selftest(**ceilings):
    return json.dumps({"format": 1, "cores": [], "host": "n0", "ceilings": {"threads": 8, **ceilings}})


SLOT_KINDS = "RETIRING BAD_SPEC FRONTEND BACKEND MEMORY_BOUND CORE_BOUND".split()
EVENTS = ["PAPI_FP_OPS", "concept::SLOTS", *(f"concept::SLOTS_{kind}" for kind in SLOT_KINDS)]
RANKS_PER_NODE = 16

# A rank's seconds, GFLOP/s and GB/s in a step, and its percentages of the kinds of slot.
SOLVER = {
    "stencil": (0.040, 4.2, 16.8, (22, 2, 4, 72, 63, 9)),
    "dense solve": (0.022, 95, 4.0, (71, 1, 3, 25, 6, 19)),
    "particles": (0.015, 3.1, 2.2, (34, 24, 17, 25, 15, 10)),
    "halo": (0.004, 0.3, 6.0, (15, 5, 22, 58, 44, 14)),
}


def solver_step(rank, ranks, region):
    """Seconds, own counts, and the node's bytes. One rank is slow, and the particles crowd in some."""
    seconds, flops, traffic, percents = SOLVER[region]
    work = 1 + 0.02 * math.sin(rank * 7.3)
    if region == "particles":
        work += 0.7 * math.exp(-((rank / ranks - 0.3) * 12) ** 2)
    taken = seconds * work * (1.45 if region == "stencil" and rank == ranks * 5 // 7 else 1)
    slots = round(taken * 1e8)
    own = [round(flops * 1e9 * seconds * work), slots * 100, *(slots * percent for percent in percents)]
    return taken, own, round(traffic * 1e9 * seconds * work) * RANKS_PER_NODE


def solver_papi(rank, ranks, steps):
    step = []
    for region in SOLVER:
        seconds, own, traffic = solver_step(rank, ranks, region)
        step.append(execution(region, seconds, *own, 0 if rank % RANKS_PER_NODE else traffic))
    return papi([*EVENTS, BYTES + ":once"], step * steps)


def solver_stat(rank, ranks, steps):
    def document(values, **members):
        counts = [count(name, value) for name, value in zip(EVENTS + [BYTES], values)]
        node, local_rank = divmod(rank, RANKS_PER_NODE)
        if local_rank:
            counts[-1] = count(BYTES, None, reason=LEFT)
        return stat(rank, counts, host=f"n{node}", local_rank=local_rank, **members)

    def values(step):
        _, own, traffic = solver_step(rank, ranks, list(SOLVER)[step // 3 % len(SOLVER)])
        return [*own, traffic]

    intervals = [document(values(i), period="interval", start=i / 10, end=(i + 1) / 10) for i in range(steps)]
    totals = map(sum, zip(*map(values, range(max(steps, 1)))))
    return lines(*intervals, document(totals, end=max(steps, 1) / 10))


def write_solver(source, folder, ranks, steps):
    folder.mkdir(parents=True)
    for rank in range(ranks):
        text = (solver_papi if source == "papi" else solver_stat)(rank, ranks, steps)
        (folder / f"rank_{rank:06}.json").write_text(text)
    (folder / "selftest.json").write_text(selftest(bandwidth=310, flop_rate=2400, single_flop_rate=4800))


if __name__ == "__main__":
    if len(sys.argv) not in (4, 5) or sys.argv[1] not in ("papi", "stat"):
        sys.exit(__doc__)
    write_solver(sys.argv[1], Path(sys.argv[2]), int(sys.argv[3]), int(sys.argv[4]) if sys.argv[4:] else 10)
