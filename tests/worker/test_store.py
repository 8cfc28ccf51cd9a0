import sqlite3
import stat
from contextlib import closing

import pytest

from labelquorum.errors import InputError, LabelquorumError
from labelquorum_worker.database import DamagedError, database
from labelquorum_worker.environment import Environment, web_address, without_login
from labelquorum_worker.store import FILE, MIGRATIONS, BusyError, Record, Store

RECORD = Record(created_at="then", followed=True)


def test_a_migration_keeps_the_data_and_runs_once(tmp_path):
    Store(tmp_path).save(1, RECORD)
    later = (*MIGRATIONS, ("ALTER TABLE projects ADD COLUMN note TEXT DEFAULT 'new'",))
    for _ in range(2):
        with database(tmp_path / FILE, later) as connection:
            assert connection.execute("SELECT project, note FROM projects").fetchall() == [(1, "new")]


def test_a_migration_that_fails_changes_nothing(tmp_path):
    Store(tmp_path).save(1, RECORD)
    with pytest.raises(LabelquorumError), database(tmp_path / FILE, (*MIGRATIONS, ("DROP TABLE projects", "NONSENSE"))):
        pass
    assert Store(tmp_path).record(1) == RECORD


def test_a_newer_file_is_refused_untouched(tmp_path):
    with closing(sqlite3.connect(tmp_path / FILE)) as connection:
        connection.execute(f"PRAGMA user_version = {len(MIGRATIONS) + 1}")
    before = (tmp_path / FILE).read_bytes()
    with pytest.raises(LabelquorumError, match="newer labelquorum"):
        Store(tmp_path).save(1, RECORD)
    assert (tmp_path / FILE).read_bytes() == before


def test_a_damaged_file_is_set_aside(tmp_path):
    (tmp_path / FILE).write_bytes(b"no database" * 100)
    with pytest.raises(DamagedError):
        Store(tmp_path).records()
    assert Store(tmp_path).records() == {}
    assert (tmp_path / "labelquorum.damaged").read_bytes() == b"no database" * 100


def test_a_lease_is_for_one_holder_and_one_project(tmp_path):
    with (
        Store(tmp_path).lease(1, 0),
        Store(tmp_path).lease(2, 0),
        pytest.raises(BusyError),
        Store(tmp_path).lease(1, 0),
    ):
        pass
    with Store(tmp_path).lease(1, 0):
        pass


def test_the_folder_and_the_secret_are_private_and_the_secret_lasts(tmp_path):
    tmp_path.chmod(0o755)
    environment = Environment(data_dir=tmp_path, api_key="a-token")
    assert environment.secret() == environment.secret() != Environment(data_dir=tmp_path / "other").secret()
    assert [stat.S_IMODE(path.stat().st_mode) for path in (tmp_path, tmp_path / "secret")] == [0o700, 0o600]
    assert "a-token" not in repr(environment)


@pytest.mark.parametrize("seconds", ["0", "-1", "soon", "nan", "inf"])
def test_a_poll_that_is_no_time_is_refused(seconds):
    with pytest.raises(InputError, match="LABELQUORUM_POLL_SECONDS"):
        Environment.from_variables({"LABELQUORUM_POLL_SECONDS": seconds})


@pytest.mark.parametrize(
    "url", ["localhost:8080", "ftp://host", "http://", "http://host:port", "http://a b", "http://["]
)
def test_what_is_no_web_address_is_refused(url):
    with pytest.raises(InputError, match="NAME must be"):
        web_address(url, "NAME")


def test_an_address_is_shown_without_its_login():
    assert without_login("https://me:p@ss@host:1/prefix/") == "https://host:1/prefix"


def test_a_file_that_is_deleted_in_use_is_named_as_such(tmp_path):
    def write():
        with database(tmp_path / FILE, MIGRATIONS) as connection:
            (tmp_path / FILE).unlink()
            connection.execute("INSERT INTO projects VALUES (1, '')")

    with pytest.raises(DamagedError, match="deleted"):
        write()
