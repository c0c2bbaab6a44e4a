import random
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import ExitStack, contextmanager
from pathlib import Path

import standardwebhooks

from hearthwatch_core.tables import Attempt, Delivery
from support.home import Household
from support.receivers import Receiver
from support.servers import free_port, wait_for

INCIDENTS, KILLS = 200, 8


@contextmanager
def notifier_until_killed(data):
    script = Path(__file__).parents[1] / "support/notifier_process.py"
    command = [sys.executable, "-P", script, data]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            assert process.stdout.readline() == b"running\n"
            yield
        finally:
            process.kill()


def test_no_alert_is_lost_to_kills_or_bad_receivers(make_context):
    rng, home = random.Random(4), Household(make_context())
    home.change(responder_delay_s=3600, repeat_s=3600)
    accepted, seen, stormy = defaultdict(set), defaultdict(set), True

    def answer(request):
        incident = request.json["data"]["id"]
        seen[request.path, incident].add(request.headers["webhook-id"])
        standardwebhooks.Webhook(secrets[request.path]).verify(request.body, request.headers)
        if stormy and request.path != "/steady" and rng.random() < 0.7:
            if request.path == "/hangs":
                return flaky.hang()
            return (500, {}, b"") if request.path == "/500" else (429, {"Retry-After": "1"}, b"")
        accepted[request.path].add(incident)
        return 200, {}, b""

    with ExitStack() as stack:
        flaky, late_port = stack.enter_context(Receiver()), free_port()
        flaky.answer = answer
        urls = dict.fromkeys(("/steady", "/hangs", "/500", "/429"), flaky.url)
        urls["/down"] = f"http://127.0.0.1:{late_port}"
        secrets = {
            path: home.contact("family", {"type": "webhook", "url": url + path})
            .channels[0]
            .settings["secret"]
            for path, url in urls.items()
        }
        opened = set()
        for _ in range(KILLS):
            with notifier_until_killed(home.context.settings.data):
                for _ in range(INCIDENTS // KILLS):
                    home.now = time.time()
                    opened.add(home.sight(home.camera(enabled=False)).id)
                time.sleep(rng.uniform(0, 1))
        stormy = False
        stack.enter_context(Receiver(late_port)).answer = answer
        with notifier_until_killed(home.context.settings.data):
            wait_for(
                lambda: time.sleep(1) or {d.status for d in home.all(Delivery)} == {"delivered"},
                180,
            )

    assert len(opened) == INCIDENTS
    assert accepted == dict.fromkeys(urls, opened)
    assert {len(ids) for ids in seen.values()} == {1}
    outcomes = {
        (attempt.error or "")[:8] if attempt.finished_at else "killed"
        for attempt in home.all(Attempt)
    }
    assert outcomes >= {"killed", "HTTP 500", "HTTP 429", "cannot c"}
