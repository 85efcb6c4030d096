"""Against a real PostgreSQL server with PostGIS, started here on the loopback address."""

import os
import runpy
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from qgis.core import (
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProviderRegistry,
    QgsVectorLayer,
)
from shapely import Point

from envirogauge.processing.delivery import destinations
from envirogauge.scripts.headless import run
from envirogauge.tests.delivery import trial
from envirogauge.tests.helpers import ROOT, make_layer

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="no PostGIS on conda-forge")
PASSWORD = secrets.token_hex(8)


def link_or_copy(source, target):
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)


@pytest.fixture(scope="module")
def server():
    """The address of a new database. PostgreSQL refuses to run as root, so `nobody` runs it."""
    variables = runpy.run_path(ROOT / "dev.py")["build_environment"](ROOT / "scripts/postgis.yml")
    prefix, user = Path(variables["CONDA_PREFIX"]), "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as scratch, socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()
        if user:  # who may not be able to reach the checkout
            prefix = shutil.copytree(prefix, Path(scratch, "env"), True, None, link_or_copy)
            shutil.chown(scratch, user)
        Path(scratch, "password").write_text(PASSWORD)

        def call(program, *arguments):
            env = {"PROJ_DATA": f"{prefix}/share/proj", "TZ": "UTC", "PGDATA": f"{scratch}/data"}
            command = [prefix / "bin" / program, *arguments]
            subprocess.run(command, user=user, env=env, cwd=scratch, check=True)

        call(
            "initdb", "-U", "owner", "-A", "scram-sha-256", "--pwfile=password", "-E", "UTF8", "-N"
        )
        options = f"-h 127.0.0.1 -p {port} -k '' -F -c search_path=public,gis"
        call("pg_ctl", "start", "-l", "log", "-o", options)
        try:
            address = (
                f"dbname='postgres' host=127.0.0.1 port={port} user='owner' password='{PASSWORD}'"
            )
            call("psql", address, "-c", "CREATE SCHEMA gis; CREATE EXTENSION postgis SCHEMA gis")
            yield address
        finally:
            call("pg_ctl", "stop", "-m", "immediate")


@pytest.fixture
def sql(server):
    """Runs SQL in a database with one table of the user's, `mine`."""
    execute = (
        QgsProviderRegistry.instance()
        .providerMetadata("postgres")
        .createConnection(server, {})
        .executeSql
    )
    execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    execute("CREATE TABLE mine (id serial PRIMARY KEY, kind int, geom gis.geometry(Point, 4326))")
    execute("INSERT INTO mine (kind, geom) VALUES (7, 'SRID=4326;POINT(117 30)')")
    return execute


def table(server, name="mine"):
    return f'{server} table="public"."{name}" (geom)'


def assert_untouched(sql):
    assert sql("SELECT kind FROM mine") == [[7]]
    assert sql("SELECT tablename::text FROM pg_tables WHERE schemaname = 'public'") == [["mine"]]


@pytest.mark.parametrize("prefix", ["postgres://", "postgis:"])
def test_a_table_is_written_and_replaced_while_loaded(server, sql, points, project, prefix):
    loaded = project.addMapLayer(QgsVectorLayer(table(server), "mine", "postgres"))
    assert loaded.featureCount() == 1
    for name in "mine", "it's 新的":
        result = run("trial:copy", INPUT=points, OUTPUT=prefix + table(server, name))["OUTPUT"]
        assert result.renderer().type() == "categorizedSymbol"
        rows = sql(f'SELECT kind, name, ST_X(geom)::int FROM "{name}" ORDER BY kind')
        assert rows[:2] == [[1, "太湖", 117], [2, "=1+1", 117]] and len(rows) == 3
    assert sorted(feature["kind"] for feature in loaded.getFeatures()) == [1, 2, 3]


@pytest.mark.parametrize("source", ['"mine"', '"(SELECT * FROM public.mine)"'])
def test_an_input_table_is_never_replaced(server, sql, source):
    other_spelling = server.replace("host=127.0.0.1", "host=localhost")
    layer = QgsVectorLayer(f"{other_spelling} key='id' table={source} (geom)", "in", "postgres")
    assert layer.isValid()
    with pytest.raises(QgsProcessingException, match="mine is already an input"):
        run("trial:copy", INPUT=layer, OUTPUT="postgres://" + table(server))
    assert_untouched(sql)


def test_a_read_that_fails_midway_is_an_error_but_an_old_count_is_not(server, sql):
    sql("INSERT INTO mine (kind, geom) SELECT n, geom FROM mine, generate_series(1, 5000) n")
    sql("CREATE VIEW few AS SELECT id, geom, 1 / (id - 4500) AS kind FROM mine")
    layer = QgsVectorLayer(table(f"{server} key='id'", "few"), "few", "postgres")
    assert layer.featureCount() == 5001
    with pytest.raises(QgsProcessingException, match="Reading few stopped"):
        run("trial:copy", INPUT=layer, OUTPUT="memory:")
    sql("DELETE FROM mine WHERE id > 10")
    assert run("trial:copy", INPUT=layer, OUTPUT="memory:")["ROWS"] == 10


def test_two_outputs_do_not_share_a_table(server, sql, points):
    outputs = {
        "OUTPUT": "postgres://" + table(server),
        "SECOND": f'postgis:{server} table="mine" (geom)',
    }
    with pytest.raises(QgsProcessingException, match="another output"):
        run("trial:copy", INPUT=points, **outputs)
    assert_untouched(sql)


def test_a_table_that_a_view_needs_is_refused_before_the_work(server, sql, points):
    sql("CREATE VIEW few AS SELECT * FROM mine")
    with pytest.raises(QgsProcessingException, match="other objects depend on it"):
        run("trial:copy", INPUT=points, OUTPUT="postgres://" + table(server))
    assert not trial.started and sql("SELECT kind FROM few") == [[7]]


def test_a_failed_write_keeps_the_old_table_and_files(server, sql, tmp_path):
    """PostgreSQL has a column named xmin in every table, so it refuses another."""
    source = make_layer(tmp_path / "bad.gpkg", [Point(500_000, 3_400_000)], kind=[1], xmin=[2])
    outputs = {"OUTPUT": "postgres://" + table(server), "SECOND": tmp_path / "a.csv"}
    with pytest.raises(QgsProcessingException, match="Cannot use the database table mine") as error:
        run("trial:copy", INPUT=source, **outputs)
    assert PASSWORD not in str(error.value) and not (tmp_path / "a.csv").exists()
    assert_untouched(sql)


def test_a_cancel_midway_keeps_the_old_table(server, sql, points, monkeypatch):
    feedback, uploaded = QgsProcessingFeedback(), []

    def one_row_at_a_time(features, _):
        if uploaded:
            feedback.cancel()
        uploaded.append(next(features))
        return uploaded[-1:]

    monkeypatch.setattr(destinations, "islice", one_row_at_a_time)
    with pytest.raises(QgsProcessingException, match="Cancelled"):
        run("trial:copy", feedback, INPUT=points, OUTPUT="postgres://" + table(server))
    assert len(uploaded) == 2
    assert_untouched(sql)


def test_appending_is_all_or_nothing(server, sql, points):
    mine = QgsVectorLayer(table(server), "mine", "postgres")
    output = trial.appending("postgres://" + table(server), mine)
    sql("ALTER TABLE mine ADD CONSTRAINT no_three CHECK (kind <> 3)")
    with pytest.raises(QgsProcessingException, match="Cannot write"):
        run("trial:copy", INPUT=points, OUTPUT=output)
    assert_untouched(sql)
    sql("ALTER TABLE mine DROP CONSTRAINT no_three")
    run("trial:copy", INPUT=points, OUTPUT=output)
    assert sql("SELECT kind FROM mine ORDER BY id") == [[7], [1], [2], [3]]
