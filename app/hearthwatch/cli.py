"""The `hearthwatch` command. Each command imports what it needs only when it runs."""

import os
import signal
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

from hearthwatch.scanning import expand, scan_files
from hearthwatch_core.errors import HearthwatchError
from hearthwatch_core.hazards import Sensitivity
from hearthwatch_tuner.evaluation import Condition

if TYPE_CHECKING:
    from hearthwatch_core.context import Context
    from hearthwatch_vision.scan import Step

app = typer.Typer(
    help="Watches cameras and video for fire and smoke. It supplements a certified smoke alarm.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)

Model = Annotated[str, Option(metavar="NAME|DIR", help="A shipped model, or a bundle's folder.")]
Json = Annotated[bool, Option("--json", help="Print JSON for programs.")]
HowSensitive = Annotated[Sensitivity, Option(case_sensitive=False)]


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # NumPy's idle threads would spin.
    try:
        app()
    except (HearthwatchError, OSError) as error:
        print(f"hearthwatch: {error}", file=sys.stderr)
        sys.exit(2)
    except Exception as error:  # Python's own exit status, 1, would mean "hazard found".
        sys.excepthook(type(error), error, error.__traceback__)
        sys.exit(2)


@app.command()
def scan(
    paths: Annotated[list[str], Argument(metavar="PATH...", help="Videos, stills or folders.")],
    json: Json = False,
    model: Model = "fire-smoke",
    sensitivity: HowSensitive = Sensitivity.NORMAL,
    annotate: Annotated[
        Path | None, Option(metavar="DIR", help="Write copies with boxes drawn on them.")
    ] = None,
) -> None:
    """Look for fire and smoke in files. Exits 0 if clear, 1 on a hazard, 2 on an error."""
    from hearthwatch.terminal import console, progress_bar, show_result

    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Typer would exit with 1 on a closed pipe.
    files, done, hazards, errors = expand(paths), 0, 0, 0
    with progress_bar() as progress:
        task = progress.add_task("Scanning", total=len(files))

        def advance(step: "Step") -> None:
            if step.total_seconds:
                progress.update(task, completed=done + min(1, step.frame.time / step.total_seconds))

        for done, result in enumerate(scan_files(files, model, sensitivity, annotate, advance), 1):
            hazards, errors = hazards + bool(result.incidents), errors + bool(result.error)
            progress.update(task, completed=done)
            if json:
                print(result.model_dump_json(), flush=True)
            else:
                show_result(result)
    if len(files) > 1 and not json:
        console.print(f"\n{len(files)} files: {hazards} with a hazard, {errors} with an error.")
    raise typer.Exit(1 if hazards else 2 if errors else 0)


@app.command()
def serve(
    data: Annotated[
        Path | None, Option(metavar="DIR", help="Database and media. [default: hearthwatch-data]")
    ] = None,
    host: str = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535)] = 8000,
    demo: Annotated[bool, Option("--demo", help="Add a simulated camera with a fire.")] = False,
) -> None:
    """Watch cameras and send alerts, all in this process."""
    from hearthwatch.serving import serve as run
    from hearthwatch_core.settings import load_settings

    run(load_settings(data=data), host, port, demo=demo)


@app.command()
def reset_key(data: Annotated[Path | None, Option(metavar="DIR")] = None) -> None:
    """Revoke the stored admin keys and print a new one."""
    from hearthwatch_core.keys import reset_admin_key

    with _existing_install(data).database.writing() as session:
        print(reset_admin_key(session))


@app.command()
def export_dismissed(
    out: Annotated[Path, Option(metavar="DIR")],
    data: Annotated[Path | None, Option(metavar="DIR", help="The server's data folder.")] = None,
    home: Annotated[str | None, Option(metavar="ID", help="Only this home's.")] = None,
) -> None:
    """Write the frames of dismissed alarms as a data set, for train --clear."""
    from hearthwatch_tuner.datasets.dismissed import export_dismissed as run

    print(f"Wrote {run(_existing_install(data), out, home)} pictures to {out / 'none'}.")


def _existing_install(data: Path | None) -> "Context":
    from hearthwatch_core.context import open_context
    from hearthwatch_core.settings import load_settings

    settings = load_settings(data=data)
    if not settings.database_url and not settings.data.is_dir():
        raise HearthwatchError(f"there is no install in {settings.data}: name it with --data")
    return open_context(settings)


@app.command()
def train(
    recipe: Annotated[str, Argument(help="fire-smoke, or a recipe's YAML file.")],
    data: Annotated[Path, Option(metavar="PATH", help="Stills with boxes, as COCO, YOLO or VOC.")],
    out: Annotated[Path, Option(metavar="DIR", help="Where the bundle is written.")],
    clips: Annotated[
        list[Path] | None, Option(metavar="CSV", help="Labelled clips to learn from too.")
    ] = None,
    clear: Annotated[
        list[Path] | None, Option(metavar="PATH", help="More stills, all without a hazard.")
    ] = None,
    start_from: Annotated[
        str | None, Option(metavar="NAME|DIR", help="Fine-tune this model.")
    ] = None,
    overrides: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="As in training.epochs=3.")
    ] = None,
) -> None:
    """Train a detector. Run it again after an interruption, and it resumes."""
    _require_train_extra("torch", "timm")
    from hearthwatch.terminal import training_progress
    from hearthwatch_tuner.training.train import train as run
    from hearthwatch_vision.recipes import load_recipe

    with training_progress() as progress:
        bundle = run(
            load_recipe(recipe, overrides),
            data,
            out,
            clips=clips or (),
            clear=clear or (),
            start_from=start_from,
            progress=progress,
        )
    print(f"Wrote {bundle.folder}, version {bundle.manifest.version}.")


@app.command()
def evaluate(
    data: Annotated[
        Path, Option(metavar="PATH", help="A CSV list, COCO, YOLO, VOC or a folder for each class.")
    ],
    model: Model = "fire-smoke",
    json: Json = False,
    split: Annotated[
        Literal["train", "val", "test"] | None, Option(help="[default: test, or else val]")
    ] = None,
    condition: Condition = Condition.ORIGINAL,
    sensitivity: HowSensitive = Sensitivity.NORMAL,
    report: Annotated[Path, Option(metavar="HTML")] = Path("evaluation.html"),
) -> None:
    """Measure a model on labelled clips or stills, and write a report."""
    _require_train_extra()
    from hearthwatch.terminal import counting_progress, show_rows
    from hearthwatch_tuner.evaluation.evaluate import evaluate as run
    from hearthwatch_tuner.evaluation.report import write_report
    from hearthwatch_tuner.evaluation.summary import summary
    from hearthwatch_vision.bundles import open_bundle

    with counting_progress("Evaluating") as progress:
        evaluation = run(open_bundle(model), data, split, condition, sensitivity, progress)
    if json:
        print(evaluation.figures.model_dump_json())
    else:
        show_rows(summary(evaluation.figures) | {"Report": str(report)})
    write_report(evaluation, report)


@app.command()
def calibrate(
    model: Annotated[Path, Option(metavar="DIR", help="The bundle, whose manifest is rewritten.")],
    data: Annotated[Path | None, Option(metavar="PATH", help="Stills with a val split.")] = None,
    clips: Annotated[
        Path | None, Option(metavar="CSV", help="Clips that the model was not trained on.")
    ] = None,
) -> None:
    """Choose a model's thresholds: for stills from --data, and for video from --clips."""
    _require_train_extra()
    from hearthwatch.terminal import counting_progress, show_rows
    from hearthwatch_tuner.evaluation.calibration import calibrate as run
    from hearthwatch_vision.bundles import open_bundle

    if not data and not clips:
        raise HearthwatchError("give --data, --clips or both")
    with counting_progress("Calibrating") as progress:
        calibration = run(open_bundle(model.absolute()), data, clips, progress)
    show_rows(calibration.summary)


def _require_train_extra(*also: str) -> None:
    if not all(map(find_spec, ("sklearn", "matplotlib", "faster_coco_eval", *also))):
        raise HearthwatchError(
            "this needs the train extra: in the project's folder, run pip install '.[train]'"
        )
