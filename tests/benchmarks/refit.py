"""Times a refit and the relabelling after it, on real MinIO and the real index.

The pages are made up, with as many numbers as the `accurate` profile stores. One page in twenty is
of a kind that no model knows, and changes its category.
"""

import argparse
import tempfile
import time
from hashlib import sha256
from pathlib import Path

import pandas as pd
from sqlalchemy import func, insert, select
from tests.nights import fresh_archive
from tests.plugins.teaching import made_up
from tests.stack import services

from nightdesk import models, results
from nightdesk.accounts import ADMIN
from nightdesk.catalog import chunked
from nightdesk.catalog.changes import note
from nightdesk.catalog.tables import analyses, now, pages, parts, scans
from nightdesk.ids import page_id
from nightdesk.labels import Heads, decide
from nightdesk.sync import sync
from nightdesk.teaching import categories, corrections, fitting, refits

FEATURES, ROWS_PER_FILE = 1536, 256


def store(archive, heads, kinds):
    """One file of results, as a night leaves it. `kinds` are by seed."""
    model, file = heads.edition.model, f"results/{heads.edition.model}/made-up/{min(kinds)}.parquet"
    found = {
        sha256(str(seed).encode()).hexdigest(): made_up.page(heads.card, kind, seed, size=FEATURES)
        for seed, kind in kinds.items()
    }
    archive.work.put(file, results.encode([(each, each, page) for each, page in found.items()]))
    frame = pd.DataFrame([vars(page.description) for page in found.values()]).assign(blank=False)
    rows = [
        {"id": page_id(each, 1), "document": each, **decide(verdict, heads.threshold, None)}
        for each, verdict in zip(found, heads.verdicts(frame), strict=True)
    ]
    scan = {"folder": "", "etag": "", "size": 1, "modified": now(), "date": now()}
    analysis = {"model": model, "batch": "", "created": now(), "state": "published"}
    page = {"model": model, "number": 1, "date": now(), "geometry": {}, "blank": False}
    with archive.catalog.write() as db:
        held = [{"key": each, "content": each, "document": each} for each in found]
        db.execute(insert(scans).values(state="indexed", **scan), held)
        db.execute(insert(analyses).values(analysis), [{"id": e, "document": e} for e in found])
        db.execute(insert(parts).values(file=file), [{"analysis": each} for each in found])
        db.execute(insert(pages).values(page), rows)
        note(db, found, vectors=True)
    return {row["id"]: kind for row, kind in zip(rows, kinds.values(), strict=True)}


def measure(archive, count, corrected):
    with archive.catalog.read() as db:
        heads = Heads.load(archive, models.active(db))
    cycle = [*heads.card.categories, *heads.card.categories[:3], "receipt"]
    began, truth = time.perf_counter(), {}
    for seeds in chunked(range(count), ROWS_PER_FILE):
        truth |= store(archive, heads, {seed: cycle[seed % len(cycle)] for seed in seeds})
    sync(archive)
    loading = time.perf_counter() - began
    categories.add(archive, ADMIN, "Receipt")
    corrections.correct(archive, ADMIN, dict(list(truth.items())[:corrected]))

    began = time.perf_counter()
    refits.request(archive, ADMIN, start=False)
    fitting.catch_up(archive)
    seconds = time.perf_counter() - began

    with archive.catalog.read() as db:
        found = db.scalar(select(func.count()).where(pages.c.category == "receipt"))
    print(f"{count:,} pages, {corrected:,} corrections, {found:,} receipts afterwards")
    print(f"Refit, relabel and index: {seconds:.1f} s, {seconds / loading:.2f} of storing them")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=100_000)
    parser.add_argument("--corrections", type=int, default=1000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, services(Path(folder) / "stores") as settings:
        archive = fresh_archive(settings, Path(folder) / "archive", profile="accurate")
        measure(archive, options.pages, options.corrections)


if __name__ == "__main__":
    main()
