import secrets

import pytest
from s3fs import S3FileSystem

from support.servers import ObjectStore, RedisServer


@pytest.fixture
def redis_server(tmp_path):
    with RedisServer(tmp_path) as running:
        yield running


@pytest.fixture(scope="session")
def object_store(tmp_path_factory):
    with ObjectStore(tmp_path_factory.mktemp("s3")) as running:
        yield running


@pytest.fixture
def bucket(object_store, monkeypatch):
    """The URL of a folder in a new bucket."""
    for name, value in object_store.environment.items():
        monkeypatch.setenv(name, value)
    name = f"test-{secrets.token_hex(4)}"
    S3FileSystem(skip_instance_cache=True).mkdir(name)
    return f"s3://{name}/hearthwatch"
