"""`nightdesk upload`."""

from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from nightdesk_ml.errors import NightdeskError
from nightdesk_ops.terminal import printable, tracked

_SAMPLES = 96


def register(app: typer.Typer, train: typer.Typer, evaluate: typer.Typer) -> None:
    app.command()(upload)


def upload(
    source: Annotated[Path | None, typer.Argument(help="A folder, or one file.")] = None,
    prefix: Annotated[str, typer.Option(help="The inbox folder to copy into.")] = "",
    replace: Annotated[
        bool, typer.Option("--replace", help="Overwrite a different scan of the same name.")
    ] = False,
    labelled: Annotated[
        bool, typer.Option("--labelled", help="Take each subfolder's name as a correction.")
    ] = False,
    samples: Annotated[
        bool, typer.Option("--samples", help="Upload generated scans instead, into samples/.")
    ] = False,
) -> None:
    """Copy files into the inbox. A file's key is its path below the folder."""
    from nightdesk import upload as uploading
    from nightdesk.archive import Archive

    if samples == bool(source):
        raise NightdeskError("Name a folder to upload, or ask for --samples.")
    archive, outcomes = Archive(), Counter[str]()
    with ExitStack() as stack:
        if not source:
            from nightdesk_ml.generate import write_samples

            source, prefix = Path(stack.enter_context(TemporaryDirectory())), prefix or "samples"
            write_samples(source, _SAMPLES)
            replace = True
        files = uploading.find_files(source, prefix, archive.settings.home)
        if not files:
            raise NightdeskError(f"There are no files in {source}.")
        if labelled:
            categories = uploading.label_by_folder(archive, source, tracked(files, "Labelling"))
            typer.echo(printable(f"Labelled as {', '.join(categories)}."))
        for done in tracked(uploading.upload(archive, files, replace), "Uploading", len(files)):
            outcomes[done.outcome] += 1
            if done.outcome == "failed":
                typer.echo(printable(f"{done.path}: {done.reason}"), err=True)
            elif done.outcome == "renamed":
                typer.echo(printable(f"{done.path}: its name is taken, so it is {done.key}"))
    typer.echo(
        f"{len(files):,} files: {', '.join(f'{n:,} {what}' for what, n in outcomes.items())}."
    )
    if outcomes["failed"]:
        raise NightdeskError(f"{outcomes['failed']:,} files could not be uploaded.")
