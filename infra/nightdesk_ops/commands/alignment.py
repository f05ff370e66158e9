"""Commands that train and measure the aligner."""

from pathlib import Path
from typing import Annotated

import typer

Out = Annotated[Path, typer.Option(file_okay=False, help="The aligner folder to write.")]
Base = Annotated[
    Path | None,
    typer.Option(help="The aligner to build on. Default: the shipped one."),
]
Steps = Annotated[int, typer.Option(min=1, help="Batches to train on.")]
Generated = Annotated[int, typer.Option(min=0, help="Generated colour pages to add.")]
Backgrounds = Annotated[Path, typer.Option(exists=True, help="Photos of desks and textures.")]
Photos = Annotated[
    Path | None, typer.Option(exists=True, help="A corners.csv; its `train` rows are used.")
]
Measured = Annotated[
    Path | None, typer.Option("--aligner", help="A trained aligner. Default: the shipped one.")
]


def register(app: typer.Typer, train: typer.Typer, evaluate: typer.Typer) -> None:
    train.command("aligner")(train_aligner)
    train.command("orientation")(train_orientation)
    evaluate.command("aligner")(evaluate_aligner)
    evaluate.command("flat")(evaluate_flat)


def train_aligner(
    pages: Annotated[Path, typer.Argument(exists=True, help="A folder of flat scans.")],
    backgrounds: Backgrounds,
    out: Out,
    photos: Photos = None,
    poses: Annotated[
        Path | None, typer.Option(exists=True, help="Real outlines in a 1920 x 1080 frame.")
    ] = None,
    model_type: Annotated[str, typer.Option(help="heatmap or point.")] = "heatmap",
    model_cfg: Annotated[
        str, typer.Option(help="nightdesk, or one of DocAligner's.")
    ] = "nightdesk",
    steps: Steps = 15000,
    generated: Generated = 400,
    pretrained: Annotated[
        bool, typer.Option(help="Start from ImageNet weights, fetched from Hugging Face.")
    ] = True,
    base: Base = None,
) -> None:
    """Train the network that finds a page's corners. Run it again to resume."""
    from nightdesk_ml.align.zoo import Design
    from nightdesk_ml.training.alignment import corners, sources
    from nightdesk_ml.training.alignment.output import Output

    design = Design(model_type, model_cfg)
    output = Output.prepare(out, base)
    real, validation = corners.hold_out(sources.read_photos(photos, "train") if photos else [])
    stock = corners.gather_stock(pages, backgrounds, poses, real, generated)
    checkpoint = output.checkpoint(f"{model_type}-{model_cfg}-{steps}")
    network = corners.train_corners(design, stock, validation, steps, pretrained, checkpoint)
    output.finish(network, checkpoint, design)
    typer.echo(f"Use it with: nightdesk analyze --aligner {out} PATH")


def train_orientation(
    pages: Annotated[
        list[Path], typer.Argument(exists=True, help="Folders of pages, nearly all upright.")
    ],
    backgrounds: Backgrounds,
    out: Out,
    photos: Photos = None,
    steps: Steps = 4000,
    generated: Generated = 600,
    base: Base = None,
) -> None:
    """Train further the network that tells which way up a page is. Run it again to resume."""
    from itertools import chain

    from nightdesk_ml.training.alignment import orientation, scripts, sources
    from nightdesk_ml.training.alignment.output import Output

    output = Output.prepare(out, base)
    upright = chain(
        (sources.read_image(path).pixels for path in sources.image_files(pages, 5000)),
        (photo.sheet(1200) for photo in (sources.read_photos(photos, "train") if photos else [])),
        sources.generated_pages(generated),
        scripts.script_pages(2 * generated),
    )
    pictures = [sources.read_image(path).pixels for path in sources.image_files([backgrounds])]
    checkpoint = output.checkpoint(f"orientation-{steps}")
    network = orientation.train_orientation(output.base, upright, pictures, steps, checkpoint)
    output.finish(network, checkpoint)
    typer.echo(f"Use it with: nightdesk analyze --aligner {out} PATH")


def evaluate_aligner(
    labels: Annotated[
        Path,
        typer.Argument(
            exists=True, help="A corners.csv, SmartDoc's metadata.csv.gz, or its folder."
        ),
    ],
    folder: Measured = None,
    split: Annotated[str, typer.Option(help="Which rows, if there is a `split` column.")] = "test",
    worst: Annotated[
        Path | None, typer.Option(dir_okay=False, help="A PNG file to draw the worst cases in.")
    ] = None,
) -> None:
    """Measure outlines on photos by SmartDoc's Jaccard index, for each source or background."""
    from statistics import mean

    from nightdesk_ml.align import SHIPPED, Aligner
    from nightdesk_ml.training.alignment import evaluation, jaccard, sources

    photos = sources.read_photos(labels, split)
    aligner = Aligner.load(folder or SHIPPED)
    attempts = [evaluation.measure_photo(aligner, photo) for photo in photos]
    groups = [photo.group for photo in photos]
    means = jaccard.mean_by_group(groups, [attempt.score for attempt in attempts])
    missed = [attempt.photo.group for attempt in attempts if attempt.found is None]
    typer.echo(f"{'source':<20} photos missed Jaccard")
    for group, score in means.items():
        typer.echo(f"{group:<20} {groups.count(group):>6} {missed.count(group):>6} {score:>7.4f}")
    overall = mean(means.values())
    typer.echo(f"{'mean over sources':<20} {len(groups):>6} {len(missed):>6} {overall:>7.4f}")
    if worst:
        worst.parent.mkdir(parents=True, exist_ok=True)
        evaluation.draw_worst(attempts, worst)
        typer.echo(f"The worst cases are drawn in {worst}: true in green, found in magenta.")


def evaluate_flat(
    pages: Annotated[list[Path], typer.Argument(exists=True, help="Folders of flat scans.")],
    folder: Measured = None,
    upright: Annotated[
        bool, typer.Option("--upright", help="They are upright: also turn and skew each one.")
    ] = False,
) -> None:
    """Measure how often flat scans are left alone, turned back and straightened."""
    from nightdesk_ml.align import SHIPPED, Aligner
    from nightdesk_ml.training.alignment import evaluation, sources

    files = sources.image_files(pages)
    aligner = Aligner.load(folder or SHIPPED)
    results = {
        path: evaluation.check_scan(aligner, path, upright, seed) for seed, path in enumerate(files)
    }
    for trial in results[files[0]]:
        share = sum(passed[trial] for passed in results.values()) / len(files)
        typer.echo(f"{trial}: {share:.1%} of {len(files)} pages")
        for path in [path for path, passed in results.items() if passed[trial] < 1][:10]:
            typer.echo(f"  failed: {path}")
