"""What the reader tells of its decisions: one sentence for each sort, however many columns it touches."""

from collections import Counter

from millsight.errors import counted, listing
from millsight.tables.plans import Plan

HALVED = "as half the limit if below it, and as the limit if above"


def describe(plans: list[Plan], skipped: list[str]) -> list[str]:
    notes = []
    if empty := skipped.count(""):
        notes.append(f"Left out {counted(empty, 'empty row')}.")
    if others := [first[:40] for first in skipped if first]:
        starts = listing(dict.fromkeys(others), 4)
        notes.append(f"Left out {counted(len(others), 'row')} of totals, remarks or repeated headers: {starts}.")
    numbers = [plan for plan in plans if plan.column.kind == "number"]
    if commas := [plan.column.name for plan in numbers if plan.commas]:
        notes.append(f"The comma is the decimal mark in {listing(commas, 4)}.")
    if dated := [plan.column.name for plan in plans if plan.column.kind == "time" and plan.holds == "number"]:
        notes.append(f"The numbers in {listing(dated)} stand for dates, and were read as such.")
    notes += _tally(plans, "statuses", "status word", "as gaps")
    notes += _tally(plans, "strays", "cell", "as gaps, being neither numbers, dates nor known status words")
    notes += _tally(plans, "limits", "cell", HALVED)
    for value, meaning in ((0.01, "fractions, so 22% is 0.22"), (1.0, "the column's unit, so 22% is 22")):
        if found := [p.column.name for p in numbers if "%" in p.remarks.units and p.column.style.percent == value]:
            notes.append(f"Percentages in {listing(found, 4)} were read as {meaning}.")
    for plan in plans:
        notes += plan.notes
        if plan.merged:
            notes.append(f"In {plan.column.name!r}, read {', '.join(sorted(plan.merged)[:4])}.")
    return notes


def _tally(plans: list[Plan], sort: str, noun: str, outcome: str) -> list[str]:
    found = {plan.column.name: cells for plan in plans if (cells := getattr(plan.remarks, sort))}
    if not found:
        return []
    cells = sum(found.values(), Counter[str]())
    ranked = sorted(cells.items(), key=lambda pair: (-pair[1], pair[0]))
    examples = ", ".join(f"{cell[:40]!r} ({count:,})" for cell, count in ranked[:6]) + ", ..." * (len(ranked) > 6)
    return [f"Read {counted(cells.total(), noun)} in {listing(found, 4)} {outcome}: {examples}."]
