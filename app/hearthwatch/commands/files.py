"""Commands that look at files."""

import signal
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from hearthwatch.commands.common import (
    HowSensitive,
    Json,
    Model,
)
from hearthwatch.scanning import expand, scan_files
from hearthwatch_core.hazards import Sensitivity

if TYPE_CHECKING:
    from hearthwatch_vision.scan import Step

app = typer.Typer()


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
