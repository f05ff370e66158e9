"""What a run expects of its work list, of its results and of itself, in Great Expectations.

The checked frames hold no keys, so the Data Docs name no scan and `forget` need not touch them.
"""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd
from sqlalchemy import Row

from nightdesk.archive import Archive
from nightdesk.errors import RunFailed
from nightdesk.ingest.data_docs import Expected, validate
from nightdesk.ingest.report import Tally

COLUMNS = {"look", "probabilities", "features", "tower"}
"""What `measure` needs of the results."""
_ENOUGH = 30
"""Fewer pages or scans than this say nothing about a share."""


def check_work(archive: Archive, run: str, work: Sequence[Row]) -> None:
    """Empty and oversized files are only noted here: each is quarantined by itself."""
    frame = pd.DataFrame({"bytes": [scan.size for scan in work]})
    sized = Expected(
        "bytes", 1, archive.settings.limits.file_bytes, "No file is empty or too large"
    )
    validate(archive, run, "inbox", frame, [sized])


def measure(results: pd.DataFrame) -> dict[str, np.ndarray]:
    """A number for each page and each thing to check. What is not finite comes out as -1."""
    matrices = {c: np.stack(list(results[c])).astype(np.float32) for c in COLUMNS if c in results}
    measures = {
        "look_length": np.linalg.norm(matrices["look"], axis=1),
        "probability_sum": matrices["probabilities"].sum(axis=1),
        "finite": np.all([np.isfinite(m).all(axis=1) for m in matrices.values()], axis=0) * 1.0,
    }
    return {name: np.where(np.isfinite(values), values, -1.0) for name, values in measures.items()}


def check_results(archive: Archive, run: str, name: str, measured: pd.DataFrame) -> np.ndarray:
    """Which rows are sound. If most are not, the fault is the machine's or the model's."""
    expected = [
        Expected("look_length", 0.99, 1.01, "Each search vector has length 1"),
        Expected("probability_sum", 0.99, 1.01, "Each page's probabilities add up to 1"),
        Expected("finite", 1, 1, "Every number is finite"),
        Expected("number", 1, None, "Pages are numbered from 1"),
    ]
    columns = measured[[each.column for each in expected]]
    failures = validate(archive, run, f"results-{name}", columns, expected)
    sound = ~measured.index.isin([row for rows in failures.values() for row in rows])
    if sound.mean() < 0.5:
        raise RunFailed(
            f"The results are wrong as a whole: {(~sound).sum():,} of {len(sound):,} pages fail "
            f"({'; '.join(each.meaning for each in failures)}). None reached the index. "
            "Check the GPU and the model, then start a new run."
        )
    return sound


def compare_nights(
    archive: Archive, run: str, night: Tally, before: Tally, arrived: int | None
) -> list[str]:
    """Warnings where this night differs from those before by more than chance would give."""
    checks: list[tuple[Expected, float, str]] = []
    if arrived is not None:
        expected = Expected("new_scans", 1, None, f"{arrived:,} scans arrived since the last night")
        checks.append((expected, arrived, "No scans arrived since the last night."))
    for what, whole in [("blank", "pages"), ("unsure", "pages"), ("quarantined", "scans")]:
        count, earlier = getattr(night, whole), getattr(before, whole)
        if min(count, earlier) >= _ENOUGH:
            share, usual = getattr(night, what) / count, getattr(before, what) / earlier
            chance = 3 * math.sqrt(max(usual * (1 - usual), 0.01) * (1 / count + 1 / earlier))
            most = round(usual + max(0.05, usual / 2, chance), 3)
            expected = Expected(
                f"{what}_share", 0, most, f"The share of {what} {whole} is {share:.3f}"
            )
            checks.append(
                (expected, share, f"{share:.0%} of {whole} are {what}; {usual:.0%} is usual.")
            )
    if shift := _mix_shift(Counter(night.categories), Counter(before.categories)):
        checks.append(shift)
    if not checks:
        return []
    frame = pd.DataFrame([{expected.column: value for expected, value, _ in checks}])
    failures = validate(archive, run, "night", frame, [expected for expected, _, _ in checks])
    return [warning for expected, _, warning in checks if expected in failures]


def _mix_shift(night: Counter[str], before: Counter[str]) -> tuple[Expected, float, str] | None:
    """By total variation: the share of pages that would have to change category to match."""
    count, earlier = night.total(), before.total()
    if min(count, earlier) < _ENOUGH:
        return None
    gains = {name: night[name] / count - before[name] / earlier for name in night | before}
    chance = math.sqrt(len(gains) * (1 / count + 1 / earlier)) / 2
    shift = sum(map(abs, gains.values())) / 2
    expected = Expected(
        "mix_shift", 0, round(0.2 + chance, 3), f"The mix has shifted by {shift:.3f}"
    )
    most = max(gains, key=gains.__getitem__)
    warning = (
        f"The mix of categories has shifted: {night[most] / count:.0%} of pages are {most}; "
        f"{before[most] / earlier:.0%} is usual."
    )
    return expected, shift, warning
