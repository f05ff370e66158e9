"""Accounts, roles and sessions. They need the catalog alone."""

import subprocess
import sys
import time

import pytest
from sqlalchemy import select
from tests.stack import environment

from nightdesk import accounts, quarantine
from nightdesk.accounts import ADMIN, Forbidden, Role, User
from nightdesk.archive import Archive
from nightdesk.catalog.account_tables import accounts as rows
from nightdesk.sessions import LIFETIME, Sessions, TooManyTries, WrongPassword
from nightdesk.settings import Settings
from nightdesk_ml.errors import NightdeskError

PASSWORD, DESK = "open sesame", "192.0.2.1"


def home_at(folder, **settings):
    secrets = {"admin_password": "built-in", "signing_key": "key", "s3_secret_key": "unused"}
    archive = Archive(Settings(home=folder, **secrets | settings))
    archive.catalog.upgrade()
    return archive


@pytest.fixture
def archive(tmp_path):
    archive = home_at(tmp_path)
    accounts.add(archive, "Zoë", Role.REVIEWER, PASSWORD)
    return archive


@pytest.mark.parametrize("needed", Role)
@pytest.mark.parametrize("held", Role)
def test_a_role_includes_those_below_it(held, needed):
    rank = ["viewer", "reviewer", "admin"].index
    if rank(held) >= rank(needed):
        accounts.require(User("someone", held), needed)
    else:
        with pytest.raises(Forbidden, match=f"needs the role {needed}"):
            accounts.require(User("someone", held), needed)


def test_only_an_admin_retries_quarantined_scans(archive):
    with pytest.raises(Forbidden):
        quarantine.retry(archive, User("zoë", Role.REVIEWER))
    assert quarantine.retry(archive, ADMIN) == 0


def test_passwords_are_stored_salted(archive):
    accounts.add(archive, "twin", Role.VIEWER, PASSWORD)
    with archive.catalog.read() as db:
        stored = set(db.scalars(select(rows.c.password_hash)))
    assert len(stored) == 2
    assert all(each.startswith("$argon2id$") and PASSWORD not in each for each in stored)


@pytest.mark.parametrize(
    ("name", "password", "said"),
    [
        ("ZOE\u0308", PASSWORD, "already"),
        ("Admin", PASSWORD, "built in"),
        ("<b>", PASSWORD, "letters, digits"),
        ("", PASSWORD, "letters, digits"),
        ("new", "short", "at least 8"),
    ],
)
def test_a_bad_account_is_refused(archive, name, password, said):
    with pytest.raises(NightdeskError, match=said):
        accounts.add(archive, name, Role.VIEWER, password)


def test_a_session_outlives_the_app_and_follows_the_role(archive):
    token = Sessions(archive).sign_in(" ZOË ", PASSWORD, DESK)
    assert Sessions(archive).user(token) == User("zoë", Role.REVIEWER)
    accounts.set_role(archive, "zoë", Role.VIEWER)
    assert Sessions(archive).user(token) == User("zoë", Role.VIEWER)


def test_a_session_dies_with_its_password_or_account(archive):
    sessions = Sessions(archive)
    token = sessions.sign_in("zoë", PASSWORD, DESK)
    accounts.set_password(archive, "zoë", PASSWORD)
    assert sessions.user(token) is None
    token = sessions.sign_in("zoë", PASSWORD, DESK)
    accounts.remove(archive, "zoë")
    assert sessions.user(token) is None
    accounts.add(archive, "zoë", Role.ADMIN, PASSWORD)
    assert sessions.user(token) is None


def test_signing_out_ends_that_session_alone(archive):
    sessions = Sessions(archive)
    here, there = (sessions.sign_in("admin", "built-in", DESK) for _ in range(2))
    sessions.sign_out(here)
    assert (sessions.user(here), sessions.user(there)) == (None, ADMIN)


def test_a_session_runs_out(archive, monkeypatch):
    token, later = Sessions(archive).sign_in("admin", "built-in", DESK), time.time() + 5
    monkeypatch.setattr(time, "time", lambda: later + LIFETIME.total_seconds())
    assert Sessions(archive).user(token) is None


@pytest.mark.parametrize("change", [{"signing_key": "other"}, {"admin_password": "changed"}])
def test_the_admins_session_dies_with_the_settings(archive, tmp_path, change):
    token = Sessions(archive).sign_in("admin", "built-in", DESK)
    assert Sessions(home_at(tmp_path, **change)).user(token) is None


def test_with_no_admin_password_nobody_is_the_admin(tmp_path):
    with pytest.raises(WrongPassword):
        Sessions(home_at(tmp_path, admin_password="")).sign_in("admin", "", DESK)


def test_two_homes_have_cookies_of_their_own(archive, tmp_path):
    assert Sessions(archive).cookie_name != Sessions(home_at(tmp_path / "other")).cookie_name


def test_each_failure_doubles_the_wait_for_that_address_alone(archive):
    clock = [0.0]
    sessions = Sessions(archive, lambda: clock[0])
    for wait in (0, 0, 2, 4, 8):
        with pytest.raises(WrongPassword):
            sessions.sign_in("admin", "guess", DESK)
        if wait:
            with pytest.raises(TooManyTries, match=f"in {wait} s"):
                sessions.sign_in("admin", "built-in", DESK)
            assert sessions.sign_in("admin", "built-in", "192.0.2.2")
        clock[0] += wait
    assert sessions.sign_in("admin", "built-in", DESK)


def test_trying_many_names_is_slowed_too(archive, monkeypatch):
    monkeypatch.setattr(accounts, "hashed", str)
    sessions = Sessions(archive, lambda: 0.0)
    for number in range(20):
        with pytest.raises(WrongPassword):
            sessions.sign_in(f"name{number}", "guess", DESK)
    with pytest.raises(TooManyTries):
        sessions.sign_in("another", "guess", DESK)


def test_the_user_commands(archive, tmp_path):
    def user(*arguments, typed=""):
        command = [sys.executable, "-m", "nightdesk_ops", "user", *arguments]
        variables = environment(tmp_path, s3_secret_key="unused")
        return subprocess.run(command, env=variables, input=typed, capture_output=True, text=True)

    assert user("add", "kim", typed=f"{PASSWORD}\n").stdout == "Added kim as viewer.\n"
    user("role", "kim", "admin")
    user("password", "kim", typed="a new secret\r\n")
    user("remove", "zoë")
    assert user("list").stdout.split() == ["admin", "admin", "kim", "admin"]
    assert Sessions(archive).sign_in("kim", "a new secret", DESK)
    refused = user("remove", "nobody")
    assert refused.returncode == 1 and "no account named nobody" in refused.stderr
