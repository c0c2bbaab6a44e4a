"""What the commands show on a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn
from rich.text import Text

from hearthwatch_core.text import one_line
from hearthwatch_vision.results import ScanResult

console = Console(highlight=False, soft_wrap=True, markup=False, emoji=False)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """On standard error, and only on a terminal."""
    errors = Console(stderr=True)
    with Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(),
        console=errors,
        transient=True,
        redirect_stdout=console.is_terminal,
        disable=not errors.is_terminal,
    ) as progress:
        yield progress


def show_result(result: ScanResult) -> None:
    name = one_line(result.path)
    for incident in result.incidents:
        when = ""
        if result.media == "video":
            when = f"first seen {_clock(incident.first_seen_s)}, alarm {_clock(incident.alarm_s)}, "
        label = Text(f"{incident.hazard.upper():6}", "bold red")
        console.print(label, f"{name}  ({when}confidence {incident.confidence:.0%})")
    if result.error:
        console.print(Text("ERROR ", "bold yellow"), f"{name}  ({result.error})")
    elif not result.incidents:
        console.print(Text("clear ", "green"), name)


def _clock(seconds: float) -> str:
    minutes, tenths = divmod(round(seconds * 10), 600)
    return f"{minutes}:{tenths / 10:04.1f}"


@contextmanager
def training_progress() -> Iterator[Callable[[int, int, float], None]]:
    """A bar on a terminal, and a line now and then in a log."""
    with progress_bar() as progress:
        task = progress.add_task("Preparing", total=None)

        def advance(step: int, steps: int, loss: float) -> None:
            progress.update(task, completed=step, total=steps, description=f"Loss {loss:5.2f}")
            if progress.disable and step % 50 == 0:
                print(f"step {step} of {steps}, loss {loss:.2f}", file=sys.stderr, flush=True)

        yield advance


@contextmanager
def counting_progress(description: str) -> Iterator[Callable[[int, int], None]]:
    with progress_bar() as progress:
        task = progress.add_task(description, total=None)
        yield lambda done, total: progress.update(task, completed=done, total=total)


def show_rows(rows: dict[str, str]) -> None:
    width = max(map(len, rows))
    for name, value in rows.items():
        console.print(Text(name.ljust(width + 1), "bold"), value)
