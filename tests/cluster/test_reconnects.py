"""Memory, descriptors and threads of an ingest process whose cameras keep dropping out."""

import os
import select
import socket
import socketserver
import statistics
import sys
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx2
import pytest
from prometheus_client.parser import text_string_to_metric_families

from support.footage import Publisher, noise_pictures, write_video
from support.servers import Process, free_port, wait_for

CAMERAS, WARM_UP, RECONNECTS = 25, 500, 1000


@contextmanager
def dropping_relay(port, after_bytes):
    """Passes connections on to `port`, and cuts each in mid-stream."""

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)) as server:
                other, left = {server: self.request, self.request: server}, after_bytes
                while left > 0 and (data := (end := select.select(other, [], [])[0][0]).recv(9999)):
                    other[end].sendall(data)
                    left -= len(data)

    socketserver.ThreadingTCPServer.request_queue_size = 128
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as relay:
        relay.daemon_threads = True
        threading.Thread(target=relay.serve_forever, args=(0.05,), daemon=True).start()
        yield relay.server_address[1]
        relay.shutdown()


@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
def test_a_thousand_reconnects_leak_nothing(
    home, database_url, redis_server, rtsp, tmp_path, record_property
):
    clip = write_video(tmp_path / "noise.mp4", noise_pictures(2, (64, 48)))
    port = free_port()
    script = Path(__file__).parents[1] / "support/reconnecting_process.py"
    servers = {"HEARTHWATCH_DATABASE_URL": database_url, "HEARTHWATCH_REDIS_URL": redis_server.url}
    command = [sys.executable, "-P", script, "--port", str(port)]
    ingest = Process(command, port, tmp_path / "log", cwd=tmp_path, env=os.environ | servers)
    samples = []

    def sample():
        time.sleep(0.25)
        text = httpx2.get(f"http://127.0.0.1:{port}/metrics", timeout=60, trust_env=False).text
        found = {s.name: s.value for m in text_string_to_metric_families(text) for s in m.samples}
        samples.append(found | {"threads": len(os.listdir(f"/proc/{ingest.process.pid}/task"))})
        return found["hearthwatch_link_failures_total"]

    with Publisher(rtsp.url("open"), clip), dropping_relay(rtsp.port, 12_000) as relay, ingest:
        for number in range(CAMERAS):
            home.camera(str(number), url=f"rtsp://127.0.0.1:{relay}/open")
        wait_for(lambda: sample() >= WARM_UP, 300)
        warm = len(samples)
        start = samples[-1]["hearthwatch_link_failures_total"]
        wait_for(lambda: sample() >= start + RECONNECTS, 600)

    def growth(name):
        first, last = samples[warm - 5 : warm], samples[-5:]
        return statistics.median(s[name] for s in last) - statistics.median(s[name] for s in first)

    for name in ("process_open_fds", "threads", "process_resident_memory_bytes"):
        record_property(name, (samples[-1][name], growth(name)))
    assert growth("hearthwatch_frames_sampled_total") > 0.9 * RECONNECTS, "each gave a picture"
    assert growth("process_open_fds") < CAMERAS
    assert growth("threads") < 5
    assert growth("process_resident_memory_bytes") < 12 * 2**20
