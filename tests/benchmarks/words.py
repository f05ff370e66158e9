"""The time of `search_text` in a synthetic archive, beside SQLite's FTS5 on the same text.

python -m tests.benchmarks.words [--pages 100000] [--profile accurate] [--home DIR]
"""

import argparse
import json
import sqlite3
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path
from random import Random

import numpy as np
from sqlalchemy import insert, select
from tests.stack import nightdesk, services

from nightdesk import models
from nightdesk.archive import Archive
from nightdesk.catalog import chunked
from nightdesk.catalog.tables import analyses, pages, scans
from nightdesk.filters import Filters
from nightdesk.ids import folder_of, page_id
from nightdesk.sync import payloads
from nightdesk.text import descriptions, fields
from nightdesk.text.search import search_text
from nightdesk_ml.generate import CATEGORIES
from nightdesk_ml.generate.words import GLUE, TOPICS

DESCRIPTIONS = json.loads(Path(__file__).with_name("descriptions.json").read_text())["descriptions"]
START = datetime(2020, 1, 1, tzinfo=UTC)
SYLLABLES = [a + b for a in "bdfgklmnprstvz" for b in "aeiou"]
REAL = dict.fromkeys(" ".join([GLUE, *TOPICS.values(), *DESCRIPTIONS]).lower().split())
VOCABULARY = np.array(
    [*REAL, *(a + b + c for a in SYLLABLES for b in SYLLABLES for c in SYLLABLES)]
)
ZIPF = np.cumsum(1 / np.arange(2, len(VOCABULARY) + 2) ** 1.05)
SHOWN, QUERIES = 48, 30


def text_of(number):
    """250 words, as unevenly common as a language's, and a reference number."""
    draws = np.random.default_rng(number).uniform(0, ZIPF[-1], 250)
    return f"INV-2026/{number:06} " + " ".join(VOCABULARY[np.searchsorted(ZIPF, draws)])


def key_of(number):
    return f"branch-{number % 20}/box-{number // 1000}/scan_{number:06}.tif"


def add_rows(db, model, numbers):
    for number in numbers:
        key, document = key_of(number), f"{number:064x}"
        date, common = START + timedelta(minutes=number), {"document": document, "model": model}
        scan = {"key": key, "folder": folder_of(key), "etag": "", "size": 1, "state": "indexed"}
        scan |= {"modified": date, "date": date, "content": document, "document": document}
        analysis = {"id": document, "batch": "", "created": date, "state": "published"}
        page = {"id": page_id(document, 1), "number": 1, "date": date, "guesses": []}
        page |= {"geometry": {"size": [8, 11], "corners": None, "rotation": 0, "skew": 0}}
        page |= dict.fromkeys(("blank", "guess_unsure", "unsure", "corrected"), False)
        page |= {"category": CATEGORIES[number % 16], "confidence": 0.9}
        for table, row in ((scans, scan), (analyses, analysis | common), (pages, page | common)):
            db.execute(insert(table), row)


def fill(archive, count):
    """The tower vectors lie around those of the descriptions, as real pages' do."""
    random, described = np.random.default_rng(0), descriptions.can_describe(archive)
    centres = {"look": random.normal(size=(30, 128)) / 11}
    if described:
        centres["tower"] = np.array([descriptions.embed(f"{d}.", None) for d in DESCRIPTIONS])
    for numbers in chunked(range(count), 1000):
        with archive.catalog.write() as db:
            model = models.active(db)
            add_rows(db, model, numbers)
            wanted = payloads(db, model, [f"{number:064x}" for number in numbers])
        archive.index(model).upsert(
            (
                page,
                {
                    name: (random.dirichlet([0.1] * 30) @ rows).round(4)
                    for name, rows in centres.items()
                },
                payload | fields.of_text(text_of(int(payload["document"], 16))),
            )
            for page, payload in wanted.items()
        )


def settle(home):
    """Until the index has built its graph, as it does within minutes of a night."""
    tallies = list(home.glob("index/*/current"))
    while any(
        (t / "changed").exists() and (t / "changed").stat().st_size >= 10_000 for t in tallies
    ):
        time.sleep(1)


def queries(count):
    random, kinds = Random(0), {}
    for number in random.sample(range(count), QUERIES):
        words = text_of(number).split()[1:]
        rare, at = [word for word in words if word not in REAL], random.randrange(240)
        for kind, query in {
            "one word": random.choice(words),
            "three rare words": " ".join(rare[:3]),
            "three common words": " ".join(random.sample(list(REAL)[:100], 3)),
            "a phrase": '"' + " ".join(words[at : at + 3]) + '"',
            "a number": f"INV-2026/{number:06}",
            "a file name": key_of(number).rpartition("/")[2],
            "a misspelling": f"{rare[0]}x {rare[1]}",
        }.items():
            kinds.setdefault(kind, []).append(query)
    return kinds | {"a description": list(DESCRIPTIONS)}


def timed(call, *arguments):
    start = time.perf_counter()
    call(*arguments)
    return 1000 * (time.perf_counter() - start)


def baseline(count):
    """Words alone: no filters, names, descriptions, near spellings or network."""
    db = sqlite3.connect(":memory:")
    db.execute("CREATE VIRTUAL TABLE t USING fts5(text)")
    db.executemany("INSERT INTO t VALUES (?)", ((text_of(number),) for number in range(count)))
    best = f"SELECT snippet(t, 0, '', '', '', 24) FROM t(?) ORDER BY rank LIMIT {SHOWN}"

    def search(query):
        terms = query if '"' in query else " ".join(f'"{word}"' for word in query.split())
        return db.execute(best, [terms]).fetchall()

    return search


def measure(archive, count):
    narrow = Filters(("invoice", "letter"), folder="branch-2", since=START)
    fts5, everything = baseline(count), []
    descriptions.warm(archive)
    search_text(archive, "warm", Filters(), SHOWN)
    print(f"{'95th percentile, ms':<22}{'Unfiltered':>11}{'Filtered':>10}{'FTS5':>8}")
    for kind, asked in queries(count).items():
        times = []
        for filters in (Filters(), narrow):
            descriptions.embed.cache_clear()
            times.append([timed(search_text, archive, each, filters, SHOWN) for each in asked])
        times.append([timed(fts5, each) for each in asked])
        everything.append(times)
        print("{:<22}{:>11.0f}{:>10.0f}{:>8.0f}".format(kind, *np.percentile(times, 95, axis=1)))
    overall = np.percentile(everything, 95, axis=(0, 2))
    print("{:<22}{:>11.0f}{:>10.0f}{:>8.0f}".format("all", *overall))
    print(f"Unfiltered, that is {overall[0] / overall[2]:.1f} times FTS5's time.")
    for query in ("INV-2026/000042", "a handwritten note with a table"):
        whole = timed(nightdesk, archive.settings.home, "search", "--text", query)
        print(f"The whole command, for {query!r}: {whole / 1000:.1f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=100_000)
    parser.add_argument("--profile", default="accurate")
    parser.add_argument("--home", type=Path, help="Keep the archive here for the next run.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        home = options.home or Path(folder)
        with services(home, profile=options.profile) as settings:
            archive = Archive(settings)
            archive.prepare()
            with archive.catalog.read() as db:
                empty = not db.scalar(select(pages.c.id).limit(1))
            if empty:
                fill(archive, options.pages)
            settle(home)
            measure(archive, options.pages)


if __name__ == "__main__":
    main()
