"""The inference service with the real detector, fed through the bus on a clock of the test's."""

import threading

import numpy as np
import pytest

from hearthwatch_core.bus import LiveFrame
from hearthwatch_core.tables import Incident, Media
from hearthwatch_inference import monitor, service
from support.footage import DemoScene
from support.servers import wait_for

QUIET, BURNING = 60, 20
BIN = {"name": "bin", "polygon": [[0.5, 0.1], [0.9, 0.1], [0.9, 0.95], [0.5, 0.95]]}
SCENE = DemoScene()


@pytest.fixture
def start(home, monkeypatch):
    monkeypatch.setattr(service, "REPORT_EVERY_S", 0)
    home.context.settings.resolve_after_s = 4
    home.contact("family")

    def start(camera):
        home.context.metrics = type(home.context.metrics)()
        inference, clock = service.Inference(home.context), [0.0]

        def show(moment, frames, step_s=0.3, alter=lambda picture: picture):
            for number in range(frames):
                clock[0] += step_s
                picture = np.asarray(SCENE.draw(moment + number * 0.3).resize((448, 256)))
                home.context.bus.publish(LiveFrame(camera.id, clock[0], alter(picture)))
                inference.step()

        return show

    return start


def states(home):
    return [(incident.kind, incident.state) for incident in home.all(Incident)]


def test_a_fire_opens_one_incident_that_a_restart_adopts_and_only_clear_frames_end(
    home, start, client
):
    camera = home.camera(zones=[BIN])
    start(camera)(BURNING, 10)
    (incident,) = client.get("/incidents").json()["items"]
    assert incident["zone"] == "bin"
    wait_for(lambda: client.get(f"/incidents/{incident['id']}/snapshot").content[:2] == b"\xff\xd8")
    show = start(camera)
    show(BURNING, 8)
    show(QUIET, 8, 2, lambda picture: np.full_like(picture, 128))
    assert states(home) == [("alarm", "open")]
    assert client.get(f"/cameras/{camera.id}").json()["status"] == "covered"
    show(QUIET, 5, 2)
    assert states(home) == [("alarm", "resolved")]
    assert [event_type for _, event_type, _ in home.told()] == [
        "incident.opened",
        "incident.resolved",
    ]


def test_a_full_disk_loses_the_snapshot_and_not_the_alert(home, start, monkeypatch):
    monkeypatch.setattr(home.context.storage, "room_left", lambda: 0)
    start(home.camera())(BURNING, 8)
    assert (len(home.told()), home.all(Media)) == (1, [])


def test_an_alert_does_not_wait_for_a_disk_that_hangs(home, start, monkeypatch):
    freed, put = threading.Event(), home.context.storage.put
    monkeypatch.setattr(home.context.storage, "put", lambda *a: freed.wait(60) and put(*a))
    start(home.camera())(BURNING, 8)
    assert (len(home.told()), home.all(Media)) == (1, [])
    freed.set()
    wait_for(lambda: "snapshot" in [stored.kind for stored in home.all(Media)])


def test_a_dismissal_saves_the_frames_as_examples(home, start, client):
    start(home.camera())(BURNING, 8)
    wait_for(lambda: len(home.all(Media)) == 5)
    urls = client.post(f"/incidents/{home.all(Incident)[0].id}/dismiss").json()["example_urls"]
    assert [client.get(f"http://127.0.0.1{url}").content[:2] for url in urls] == [b"\xff\xd8"] * 4


def test_a_zone_learns_its_usual_flame_and_a_much_larger_one_alarms(home, start, monkeypatch):
    monkeypatch.setattr(monitor, "_LEARNING_S", 0)
    camera = home.camera(zones=[BIN | {"kind": "expected_flame"}])
    show = start(camera)
    show(BURNING, 10)
    usual = home.get(camera).usual_flame_areas["bin"]
    assert 0.02 < usual < 0.12
    home.change(camera, usual_flame_areas={"bin": usual / 4})
    show(BURNING, 10)
    assert states(home) == [("notice", "resolved"), ("alarm", "open")]


def test_an_expected_flame_is_a_notice_until_the_camera_is_turned(home, start):
    camera = home.camera(zones=[BIN | {"kind": "expected_flame"}])
    show = start(camera)
    show(QUIET, 3)
    show(BURNING, 10)
    assert states(home) == [("notice", "open")]
    show(QUIET, 8, 2, lambda picture: np.roll(picture, (25, -20), (0, 1)))
    assert home.get(camera).zones_suspended
    show(BURNING, 8, 0.3, lambda picture: np.roll(picture, (25, -20), (0, 1)))
    assert ("alarm", "open") in states(home)
