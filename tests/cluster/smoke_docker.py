"""The real containers, on a machine with a Docker engine: `pytest tests/cluster/smoke_docker.py`.

The file's name keeps it out of the usual run.
"""

import os
import secrets
import subprocess

import docker
import httpx2
import pytest

from support.compose import ROOT, SERVICES, write_env
from support.footage import write_demo_clip
from support.servers import free_port, wait_for


@pytest.fixture
def deployed(tmp_path):
    """A project of its own, so that it touches no real install's volumes."""
    project, env_file = f"hearthwatch-smoke-{secrets.token_hex(3)}", write_env(tmp_path)
    addresses = {f"{name}_ADDRESS": f"127.0.0.1:{free_port()}" for name in ("API", "GRAFANA")}
    values = addresses | dict(line.split("=") for line in env_file.read_text().splitlines())
    compose = ["docker", "compose", "--project-name", project, "--env-file", env_file]
    options = {"cwd": ROOT, "env": os.environ | values, "check": True}
    try:
        subprocess.run([*compose, "up", "--build", "--wait"], **options)
        label = {"label": f"com.docker.compose.project={project}"}
        found = docker.from_env().containers.list(filters=label)
        yield {c.labels["com.docker.compose.service"]: c for c in found}, values
    finally:
        subprocess.run([*compose, "down", "--volumes", "--rmi", "local"], **options)


def test_the_stack_comes_up_healthy_scans_a_fire_and_is_monitored(deployed, tmp_path):
    containers, values = deployed
    assert containers.keys() == {*SERVICES, "postgres", "redis", "prometheus", "grafana"}
    for container in containers.values():
        assert container.health == "healthy"
        assert container.exec_run(["id", "-u"]).output.strip() != b"0"
    assert {name for name, c in containers.items() if any(c.ports.values())} == {"api", "grafana"}

    key = {"Authorization": f"Bearer {values['HEARTHWATCH_API_KEY']}"}
    clip = write_demo_clip(tmp_path / "fire.mp4", start_s=8, seconds=8).read_bytes()
    base_url = f"http://{values['API_ADDRESS']}/api/v1"
    with httpx2.Client(base_url=base_url, headers=key, trust_env=False) as api:
        job = api.post("/scans", files={"file": ("fire.mp4", clip)}).json()
        result = wait_for(lambda: api.get(f"/scans/{job['id']}").json()["result"])
    assert result["incidents"][0]["hazard"] == "fire"

    login, base_url = ("admin", values["GRAFANA_PASSWORD"]), f"http://{values['GRAFANA_ADDRESS']}"
    with httpx2.Client(base_url=base_url, auth=login, trust_env=False) as grafana:
        wait_for(lambda: len(grafana.get("/api/search?tag=hearthwatch").json()) == 5)
        query = "/api/datasources/proxy/uid/prometheus/api/v1/query?query=up==1"
        wait_for(lambda: len(grafana.get(query).json()["data"]["result"]) == len(SERVICES))
