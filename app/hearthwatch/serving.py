"""`serve`: every service in one process."""

import fcntl
import signal
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import uvicorn
from prometheus_client import ProcessCollector
from sqlalchemy import select

from hearthwatch.engines import engine_for
from hearthwatch_api.app import create_app
from hearthwatch_core import readiness
from hearthwatch_core.context import Context, open_context
from hearthwatch_core.errors import HearthwatchError
from hearthwatch_core.keys import live_admin_keys, reset_admin_key
from hearthwatch_core.logs import configure_logs
from hearthwatch_core.loops import running
from hearthwatch_core.settings import Settings
from hearthwatch_core.tables import DEFAULT_HOME, Camera
from hearthwatch_inference.scan_jobs import ScanJobs
from hearthwatch_inference.service import Inference
from hearthwatch_ingest.demo import DEMO_URL, IGNITION_S
from hearthwatch_ingest.service import Ingest
from hearthwatch_notifier.service import Notifier
from hearthwatch_tuner.service import Tuner


def serve(settings: Settings, host: str, port: int, *, demo: bool) -> None:
    configure_logs()
    cv2.setNumThreads(1)
    # uvicorn stops on SIGTERM and then raises it again. This lets the loops finish too.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    open_engine = engine_for(settings.device)
    with _sole_owner(settings.data), _listen(host, port) as listener:
        context = open_context(settings)
        _set_demo_camera(context, wanted=demo)
        ProcessCollector(registry=context.metrics)
        services = (
            Ingest(context),
            Inference(context, open_engine),
            ScanJobs(context),
            Notifier(context),
            Tuner(context),
        )
        # The access log is off because it would record signed links.
        config = uvicorn.Config(
            create_app(context), log_level="warning", access_log=False, timeout_graceful_shutdown=3
        )
        _greet(context, host, listener.getsockname()[1], demo=demo)
        with running([loop for service in services for loop in service.loops()], context.pulses):
            uvicorn.Server(config).run([listener])


@contextmanager
def _sole_owner(folder: Path) -> Iterator[None]:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with (folder / "serve.lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise HearthwatchError(f"another hearthwatch serve is using {folder}") from None
        yield


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise HearthwatchError(f"cannot listen on {host}:{port}: {error.strerror}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _set_demo_camera(context: Context, *, wanted: bool) -> None:
    with context.incidents() as incidents:
        camera = incidents.session.scalar(select(Camera).filter_by(url=DEMO_URL))
        if wanted and camera is None:
            incidents.session.add(
                Camera(
                    home_id=DEFAULT_HOME, name="Demo", room="demo room", url=DEMO_URL, drill=True
                )
            )
        elif camera and not wanted:
            incidents.camera_removed(camera)
            incidents.session.delete(camera)


def _greet(context: Context, host: str, port: int, *, demo: bool) -> None:
    lines = [f"Hearthwatch is listening on http://{f'[{host}]' if ':' in host else host}:{port}"]
    with context.database.writing() as session:
        if context.settings.api_key is None and not live_admin_keys(session):
            lines.append(f"Admin key, shown only this once: {reset_admin_key(session)}")
        if demo:
            lines.append(f"A flame appears on the demo camera in {IGNITION_S:.0f} s, as a drill.")
        lines += [f"WARNING: {text}" for text in readiness.warnings(session, DEFAULT_HOME)]
    print("\n".join(lines), flush=True)
