"""The real `serve` on real RTSP streams, beside decoding alone and YOLO11n.

    benchmarks/live/export_peer
    python benchmarks/live QUIET BUSY BURNING [cost] [crowd] [overload] [scan]

The three are video files. Run it on an idle machine.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from datetime import datetime
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families
from scenes import Publisher, encoded, looped

sys.path.append(str(Path(__file__).parents[2] / "tests"))
from support.receivers import Receiver
from support.servers import RtspServer, Serve, wait_for

PEER = [sys.executable, str(Path(__file__).with_name("peer.py"))]
RIVALS = {"decoding": [], "YOLO 640": ["runs/peer/640.onnx"], "YOLO 320": ["runs/peer/320.onnx"]}
SETTLING_S, WINDOW_S = 6, 18


def cpu_ms(process):
    tasks = Path(f"/proc/{process.pid}/task").glob("*/schedstat")
    return sum(int(task.read_text().split()[0]) for task in tasks) / 1e6


def peak_mb(process):
    lines = Path(f"/proc/{process.pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith("VmHWM")) / 1024


def metrics(serve):
    text = serve.api.get(f"http://127.0.0.1:{serve.port}/metrics").text
    families = text_string_to_metric_families(text)
    return {sample.name: sample.value for family in families for sample in family.samples}


@contextmanager
def watching(files):
    """A `serve` with a camera on each file. A file that is given twice is published twice."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        rtsp, serve = stack.enter_context(RtspServer(folder)), stack.enter_context(Serve(folder))
        publishers = [Publisher(rtsp.url(f"open{n}"), file) for n, file in enumerate(files)]
        for publisher in publishers:
            stack.callback(publisher.join)
            stack.callback(publisher.stopping.set)
        time.sleep(1)
        ids = [serve.create("/cameras", name=p.url[-6:], url=p.url)["id"] for p in publishers]
        wait_for(lambda: all(camera["analysed_at"] for camera in serve.items("/cameras")))
        yield serve, dict(zip(ids, publishers, strict=True))


def cost(clips):
    print("CPU ms a camera-second")
    cases = [(scene, size, 1) for size in ("360p", "1080p") for scene in clips]
    for scene, size, count in (*cases, ("quiet", "360p", 8), ("busy", "360p", 8)):
        file = encoded(clips[scene], scene, size)
        with watching([file] * count) as (serve, cameras), ExitStack() as stack:
            url, rivals = next(iter(cameras.values())).url, {}
            for name, arguments in RIVALS.items():
                rivals[name] = stack.enter_context(subprocess.Popen([*PEER, url, *arguments]))
                stack.callback(rivals[name].kill)
            time.sleep(SETTLING_S + 12 * (scene == "burning"))  # Until its clip has been written.
            processes, first = {"ours": serve.process, **rivals}, metrics(serve)
            before = {name: cpu_ms(process) for name, process in processes.items()}
            time.sleep(WINDOW_S)
            used = {name: (cpu_ms(p) - before[name]) / WINDOW_S for name, p in processes.items()}
            counted = "hearthwatch_analysis_seconds_count"
            rate = (metrics(serve)[counted] - first[counted]) / WINDOW_S / count
        ours = used.pop("ours") / count
        others = ", ".join(f"{name} {ms:.1f} (ours {ours / ms:.2f}x)" for name, ms in used.items())
        floor, yolo = used["decoding"], used["YOLO 640"]
        print(
            f"{count} {scene} {size}: ours {ours:.1f}, {others}; {rate:.2f} frames a second at"
            f" {(ours - floor) / rate:.1f} ms each, against {(yolo - floor) / 5:.1f}",
            flush=True,
        )


def light_fires(serve, cameras, clips, gap_s):
    """Each camera burns in turn until it alarms. Returns the seconds to each webhook."""
    quiet, burning = (encoded(clips[scene], scene, "360p") for scene in ("quiet", "burning"))
    lit, delays = {}, {}

    def note(request):
        if request.json["type"] == "incident.opened":
            camera_id = request.json["data"]["camera_id"]
            delays.setdefault(camera_id, time.monotonic() - lit[camera_id])
            cameras[camera_id].show(quiet)
        return 200, {}, b""

    with Receiver() as receiver:
        receiver.answer = note
        serve.add_webhook(receiver.url)
        for camera_id, publisher in cameras.items():
            publisher.show(burning)
            lit[camera_id] = time.monotonic()
            time.sleep(gap_s)
        wait_for(lambda: len(delays) == len(lit))
    return sorted(delays.values())


def under_load(clips, busy, calm, fires):
    quiet, moving = (encoded(clips[scene], scene, "360p") for scene in ("quiet", "busy"))
    with watching([quiet] * calm + [moving] * busy) as (serve, cameras):
        time.sleep(SETTLING_S)
        first, before, began = metrics(serve), cpu_ms(serve.process), time.monotonic()
        delays = light_fires(serve, dict(list(cameras.items())[:fires]), clips, gap_s=2.9)
        seconds, last = time.monotonic() - began, metrics(serve)
        times = [datetime.fromisoformat(c["analysed_at"]) for c in serve.items("/cameras")]
        analysed, dropped = (
            (last[name] - first[name]) / seconds
            for name in ("hearthwatch_analysis_seconds_count", "hearthwatch_frames_dropped_total")
        )
        p95 = statistics.quantiles(delays, n=20, method="inclusive")[-1]
        print(
            f"{busy + calm} cameras, {busy} busy: {len(delays)} fires reached the webhook in a"
            f" median {statistics.median(delays):.1f} s, p95 {p95:.1f} s,"
            f" at most {delays[-1]:.1f} s;"
            f" {(cpu_ms(serve.process) - before) / seconds / 1000:.2f} cores,"
            f" {peak_mb(serve.process):.0f} MB; {analysed:.0f} frames a second analysed and"
            f" {dropped:.0f} dropped; cameras' last analyses within"
            f" {(max(times) - min(times)).total_seconds():.1f} s of each other;"
            f" overload reported: {'overloaded' in serve.log.read_text()}",
            flush=True,
        )


def timed(command):
    began, process = time.perf_counter(), subprocess.Popen(command, stdout=subprocess.DEVNULL)
    usage = os.wait4(process.pid, 0)[2]
    return f"{time.perf_counter() - began:.1f} s, {usage.ru_maxrss / 1024:.0f} MB"


def scan(clips):
    ours = [sys.executable, "-m", "hearthwatch", "scan"]
    for scene, source in clips.items():
        file = looped(encoded(source, scene, "360p"), 10)
        print(f"10 minutes, {scene}: ours {timed([*ours, file])}; decoding {timed([*PEER, file])}")
    print(f"10 minutes, any scene: YOLO 640 {timed([*PEER, file, *RIVALS['YOLO 640']])}")
    print(
        f"100 minutes: ours {timed([*ours, looped(encoded(clips['quiet'], 'quiet', '360p'), 100)])}"
    )


PARTS = {
    "cost": cost,
    "crowd": lambda clips: under_load(clips, busy=8, calm=24, fires=20),
    "overload": lambda clips: under_load(clips, busy=64, calm=8, fires=8),
    "scan": scan,
}

if __name__ == "__main__":
    sources = dict(zip(("quiet", "busy", "burning"), map(Path, sys.argv[1:4]), strict=True))
    for part in sys.argv[4:] or PARTS:
        PARTS[part](sources)
