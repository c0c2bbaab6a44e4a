import sqlite3
from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text
from sqlalchemy.exc import IntegrityError, OperationalError

from hearthwatch_core.errors import HearthwatchError
from hearthwatch_core.tables import Base, Delivery, Event, Home, Incident, Kind


def test_the_migrations_build_the_tables_that_the_code_expects(context):
    context.database.migrate()
    with context.database.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []


def test_a_database_from_a_newer_release_is_refused(context):
    with context.database.writing() as session:
        session.execute(text("UPDATE alembic_version SET version_num = 'future'"))
    with pytest.raises(HearthwatchError, match="newer release"):
        context.database.migrate()


def test_a_camera_cannot_have_two_unresolved_alarms(home):
    camera = home.camera()
    home.sight(camera)
    with pytest.raises(IntegrityError), home.incidents() as incidents:
        incidents.open(
            incidents.session.get(Home, home.id), Kind.ALARM, "fire", camera_id=camera.id
        )


def test_an_incident_and_its_deliveries_are_committed_together_or_not_at_all(home):
    home.contact("family")
    with pytest.raises(ZeroDivisionError), home.incidents() as incidents:
        incidents.open(incidents.session.get(Home, home.id), Kind.ALARM, "fire")
        incidents.session.flush()
        raise ZeroDivisionError
    assert [home.all(table) for table in (Incident, Event, Delivery)] == [[], [], []]


def test_answers_at_the_same_moment_count_once(home, client):
    home.contact("family")
    incident = home.sight(home.camera())
    with ThreadPoolExecutor(6) as pool:
        responses = list(pool.map(client.post, [f"/incidents/{incident.id}/acknowledge"] * 6))
    assert {response.status_code for response in responses} == {200}
    assert [reason for *_, reason in home.told()] == ["opened", "acknowledged"]


def test_the_reserve_is_given_up_when_the_disk_is_full(make_context):
    context = make_context()
    context.database.keep_reserve()
    (reserve,) = context.settings.data.glob("*-reserve")
    with pytest.raises(OperationalError) as caught, context.database.writing() as session:
        session.execute(text("PRAGMA max_page_count = 1"))
        session.add(Home(name="x" * 100_000))
    assert caught.value.orig.sqlite_errorcode == sqlite3.SQLITE_FULL
    assert not reserve.exists()


def test_only_the_owner_can_read_the_database(make_context):
    data = make_context().settings.data
    assert {path.stat().st_mode & 0o077 for path in (data, *data.iterdir())} == {0}


@pytest.mark.parametrize("url", ["postgresql://me:hunter2@127.0.0.1:9/x", "me:hunter2"])
def test_a_database_that_cannot_be_reached_is_named_without_its_password(make_context, url):
    with pytest.raises(HearthwatchError, match="HEARTHWATCH_DATABASE_URL") as caught:
        make_context(database_url=url)
    assert "hunter2" not in str(caught.value)
