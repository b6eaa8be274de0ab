"""The results as a Markdown table and as JSON."""

from dataclasses import dataclass
from statistics import geometric_mean
from typing import Any, Sequence

import compiler
import peers
from measure import Result

COLUMNS = [*compiler.COLUMNS, *peers.COLUMNS]


@dataclass
class Row:
    name: str
    results: list[Result]
    compile_seconds: float | None = None
    start_seconds: float | None = None
    start_error: str | None = None

    def best(self, *columns: str) -> float:
        return max((result.speed for result in self.results if result.contender.column in columns), default=0)

    def ratio(self) -> float | None:
        weir, peer = self.best("weir"), self.best(*peers.COLUMNS)
        return weir / peer if weir and peer else None

    def errors(self) -> list[str]:
        errors = [f"{r.contender.column} ({r.contender.variant}): {r.error}" for r in self.results if r.error]
        return errors + ([f"weir run: {self.start_error}"] if self.start_error else [])


def figure(value: float | None, scale: float = 1) -> str:
    """At least three significant digits."""
    if value is None:
        return "–"
    return f"{value * scale:.0f}" if value * scale >= 99.95 else f"{value * scale:#.3g}"


def speed_cell(row: Row, column: str) -> str:
    speed = row.best(column)
    if not speed:
        return "failed" if any(result.contender.column == column for result in row.results) else "–"
    text = figure(speed, 1e-6)
    return f"**{text}**" if column in peers.COLUMNS and speed == row.best(*peers.COLUMNS) else text


def mean_ratio(rows: Sequence[Row]) -> float | None:
    """None unless every row has a ratio, so that a failure cannot raise it."""
    ratios = [ratio for row in rows if (ratio := row.ratio())]
    return geometric_mean(ratios) if len(ratios) == len(rows) else None


def markdown(title: str, rows: Sequence[Row]) -> str:
    heading = [title, *COLUMNS, "weir / best peer", "compile, s", "cached start, ms"]
    lines = [heading, ["---"] + ["--:"] * (len(heading) - 1)]
    lines += [[row.name, *(speed_cell(row, column) for column in COLUMNS), figure(row.ratio()),
               figure(row.compile_seconds), figure(row.start_seconds, 1e3)] for row in rows]
    lines.append(["geometric mean", *[""] * len(COLUMNS), figure(mean_ratio(rows)), "", ""])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def record(rows: Sequence[Row]) -> dict[str, Any]:
    def contender(result: Result) -> dict[str, Any]:
        return {"column": result.contender.column, "variant": result.contender.variant,
                "items_per_second": result.speed, "snr_db": result.snr_db, "error": result.error}

    return {"geometric_mean": mean_ratio(rows), "programs": {
        row.name: {"ratio": row.ratio(), "compile_seconds": row.compile_seconds, "start_seconds": row.start_seconds,
                   "contenders": list(map(contender, row.results))} for row in rows}}
