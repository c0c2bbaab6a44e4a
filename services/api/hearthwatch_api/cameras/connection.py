"""The connection test."""

from typing import Annotated

import anyio
import limits
from fastapi import APIRouter, Depends, Request

from hearthwatch_api.access import AppContext, Authenticated
from hearthwatch_api.cameras import urls
from hearthwatch_api.cameras.diagnosis import Diagnosis, diagnose
from hearthwatch_api.cameras.makes import MAKES, Make
from hearthwatch_api.cameras.schemas import Trial
from hearthwatch_api.shapes import Page, PathId
from hearthwatch_core.errors import ConflictError, TooManyRequestsError
from hearthwatch_core.tables import Camera
from hearthwatch_media.cameras import Address

router = APIRouter(tags=["cameras"])

_RATE = limits.parse("20/minute")


async def _within_rate(request: Request, caller: Authenticated) -> None:
    if not request.app.state.limiter.hit(_RATE, "camera tests", caller.home_id or ""):
        raise TooManyRequestsError(f"at most {_RATE.amount} cameras can be tested in a minute")


async def _diagnose(request: Request, address: Address, make: Make | None) -> Diagnosis:
    """A silent camera takes many seconds, so tests have threads of their own."""
    threads = request.app.state.camera_threads
    return await anyio.to_thread.run_sync(diagnose, address, make, limiter=threads)


def _typed(body: Trial) -> tuple[Address, Make | None]:
    address = Address(**urls.with_login_apart(body.model_dump(exclude={"make"})))
    return address, next((make for make in MAKES if make.id == body.make), None)


def _stored(camera_id: PathId, caller: Authenticated, context: AppContext) -> Address:
    with context.database.reading() as session:
        camera = caller.get(session, Camera, camera_id)
    if camera.drill:
        raise ConflictError("the demo camera is simulated, and has no connection to test")
    return Address(
        camera.url, camera.username, camera.password, camera.transport, camera.verify_tls
    )


@router.get("/camera-makes")
def list_makes() -> Page[Make]:
    return Page(items=list(MAKES), next=None)


@router.post("/cameras/test", dependencies=[Depends(_within_rate)])
async def test_address(
    request: Request, typed: Annotated[tuple[Address, Make | None], Depends(_typed)]
) -> Diagnosis:
    """Fetches one picture from a camera that need not have been added."""
    return await _diagnose(request, *typed)


@router.post("/cameras/{camera_id}/test", dependencies=[Depends(_within_rate)])
async def test_camera(request: Request, address: Annotated[Address, Depends(_stored)]) -> Diagnosis:
    known = (make for make in MAKES if address.url.endswith(make.pattern.rpartition("}")[2]))
    return await _diagnose(request, address, next(known, None))
