"""Commands that measure search by words and by description."""

from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from nightdesk_ops.terminal import printable, tracked


def register(app: typer.Typer, train: typer.Typer, evaluate: typer.Typer) -> None:
    evaluate.command("words")(evaluate_words)
    evaluate.command("descriptions")(evaluate_descriptions)


def evaluate_words(
    pages: Annotated[int, typer.Option(min=1, help="Scans to generate and read.")] = 1000,
    work: Annotated[
        Path | None,
        typer.Option(file_okay=False, help="Keep the scans and their text here, to resume."),
    ] = None,
) -> None:
    """How often three rare words put their page in the top 3. Needs `nightdesk up`."""
    from nightdesk.archive import Archive
    from nightdesk.text import evaluation

    archive = Archive()
    archive.index("evaluation").exists()  # An outage shows now, and not after the reading.
    with TemporaryDirectory() as temporary:
        folder = work or Path(temporary)
        folder.mkdir(parents=True, exist_ok=True)
        trials = list(tracked(evaluation.read_specimens(pages, folder), "Reading", pages))
    found = list(tracked(evaluation.look_for(archive, trials), "Searching", pages))
    groups = defaultdict(list)
    for trial, hit in zip(trials, found, strict=True):
        printed = ["all printed"] * (trial.category != "handwritten")
        for group in (trial.category, *printed, "all"):
            groups[group].append((hit, trial.share_read))
    typer.echo(f"{'Pages':<24}{'Count':>6}{'In top 3':>10}{'Words read':>12}")
    for group in sorted(groups, key=lambda name: (name.startswith("all"), name == "all", name)):
        hits, read = (sum(column) / len(column) for column in zip(*groups[group], strict=True))
        typer.echo(f"{group:<24}{len(groups[group]):>6}{hits:>10.1%}{read:>12.1%}")


def evaluate_descriptions(
    pages: Annotated[Path, typer.Argument(exists=True, help="A folder of scans.")],
    labels: Annotated[
        Path,
        typer.Argument(
            exists=True,
            dir_okay=False,
            help="JSON: for each description, the names of the files judged `right` and `wrong`.",
        ),
    ],
    sheets: Annotated[
        Path | None,
        typer.Option(file_okay=False, help="Draw each description's top 10 here, to judge them."),
    ] = None,
) -> None:
    """Precision at 10 of search by description. A page that nobody has judged counts as wrong."""
    from nightdesk.settings import Settings
    from nightdesk_ml.reading import described

    settings = Settings.load()
    verdicts = described.read_labels(labels)
    vectors = dict(tracked(described.embed_pages(pages, settings.tower), "Embedding"))
    shares = []
    for number, (text, top) in enumerate(described.best(verdicts, vectors, settings.tower), 1):
        right, wrong = verdicts[text]
        shares.append(sum(path.stem in right for path in top) / len(top))
        unjudged = [path.stem for path in top if path.stem not in right | wrong]
        note = f"  (not judged: {' '.join(unjudged)})" * bool(unjudged)
        typer.echo(printable(f"{number:>3}  {shares[-1]:.1f}  {text}{note}"))
        if sheets:
            sheets.mkdir(parents=True, exist_ok=True)
            described.contact_sheet(top).save(sheets / f"{number:02}.png")
    typer.echo(f"Precision at 10 among {len(vectors):,} pages: {sum(shares) / len(shares):.2f}")
