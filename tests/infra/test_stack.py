"""`up` and `down` when things go wrong. MinIO stands for any service: it starts the quickest."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack

import pytest
from tests.stack import configure, environment, eventually, free_ports, load, nightdesk, start
from tests.stack import services as running

from nightdesk.settings import GENERATED_FILE, SETTINGS_FILE
from nightdesk_ml.errors import NightdeskError
from nightdesk_ops.stack import control, health, logs, pids, probes, processes, provision, state
from nightdesk_ops.stack.services import Service, minio_binary, plan

MINIO = ["minio"]


@pytest.fixture
def home(tmp_path):
    home = tmp_path / "a home"
    configure(home)
    yield home
    control.down(home)


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as held:
        yield held.getsockname()[1]


@pytest.fixture
def bystander():
    with subprocess.Popen(["sleep", "600"], start_new_session=True) as process:
        yield process
        process.kill()


def everyone(settings):
    return processes.family(map(processes.identify, pids(settings).values()))


def test_up_twice_changes_nothing_and_down_leaves_nothing(home):
    settings = start(home, MINIO)
    before, family = pids(settings), everyone(settings)
    assert start(home, MINIO) == settings
    assert pids(settings) == before
    assert (home / GENERATED_FILE).stat().st_mode & 0o777 == 0o600
    assert control.down(home)
    assert not any(map(processes.alive, family))
    assert not any(health(settings).values())
    assert not control.down(home)


def test_a_killed_service_comes_back(home):
    settings = start(home, MINIO)
    killed = pids(settings)["minio"]
    os.kill(killed, signal.SIGKILL)
    eventually(lambda: pids(settings).get("minio") != killed and probes.answers(settings, "minio"))


def test_up_after_a_crash_ends_the_orphans_and_keeps_the_secrets(home):
    settings = start(home, MINIO)
    before = everyone(settings)
    os.kill(pids(settings)["supervisor"], signal.SIGKILL)
    eventually(lambda: "supervisor" not in pids(settings))
    assert start(home, MINIO) == settings
    assert not any(map(processes.alive, before))


def test_a_stranger_that_took_over_a_pid_is_left_alone(home, bystander):
    earlier = processes.identify(bystander.pid)._replace(born="another boot:1")
    state.run_folder(home).mkdir()
    minio = state.ServiceState(process=earlier, family={earlier})
    state.State(
        home=home, supervisor=earlier, started=0, fingerprint={}, services={"minio": minio}
    ).save()
    assert pids(load(home)) == {}
    assert not control.down(home)
    assert bystander.poll() is None


def test_a_copy_of_a_running_home_does_not_stop_the_original(home, tmp_path, bystander):
    copy = tmp_path / "copy"
    state.run_folder(copy).mkdir(parents=True)
    supervisor = processes.identify(bystander.pid)
    original = state.State(home=home, supervisor=supervisor, started=0, fingerprint={}, services={})
    state.state_file(copy).write_text(original.model_dump_json())
    assert not control.down(copy)
    assert bystander.poll() is None


def test_a_family_includes_orphans_and_those_who_left_the_session():
    script = "(sleep 600 & echo $!); setsid sleep 600 & echo $!; wait"
    with subprocess.Popen(
        ["sh", "-c", script], stdout=subprocess.PIPE, start_new_session=True
    ) as sh:
        descendants = [processes.identify(int(sh.stdout.readline())) for _ in range(2)]
        processes.end([processes.identify(sh.pid)])
    assert not any(map(processes.alive, descendants))


def test_a_changed_setting_restarts_the_stack_and_says_so(home, capsys):
    before = pids(start(home, MINIO))
    configure(home, minio_port=(port := free_ports(1)[0]))
    settings = start(home, MINIO)
    assert "change in NIGHTDESK_MINIO_PORT" in capsys.readouterr().out
    assert settings.minio_port == port
    assert pids(settings)["minio"] != before["minio"]


def test_a_variable_given_to_up_holds_until_down(home):
    script = (
        "from nightdesk.settings import default_home; from nightdesk_ops.stack.control import up;"
        "up(default_home(), print, only=['minio'])"
    )
    given = environment(home, minio_port=(port := free_ports(1)[0]))
    subprocess.run([sys.executable, "-c", script], env=given, check=True)
    assert load(home).minio_port == port
    assert probes.answers(load(home), "minio")
    control.down(home)
    assert load(home).minio_port != port


def test_a_named_port_in_use_is_named(home, listener):
    refused = nightdesk(home, "up", check=False, app_port=listener)
    assert refused.returncode == 1
    assert f"Port {listener} (NIGHTDESK_APP_PORT) is in use" in refused.stderr
    assert pids(load(home)) == {}
    assert load(home).app_port != listener


def test_ports_that_nobody_named_move_aside_and_two_homes_never_choose_one(tmp_path, listener):
    wanted = [Service("app", [], port="app_port"), Service("index", [], port="index_port")]
    chosen = {listener}
    with ExitStack() as held:
        for home in (tmp_path / "one", tmp_path / "two"):
            home.mkdir()
            ports = f"NIGHTDESK_APP_PORT={listener}\nNIGHTDESK_INDEX_PORT={listener}\n"
            (home / GENERATED_FILE).write_text(ports)
            provision.choose_ports(load(home), wanted, held)
            chosen |= {load(home).app_port, load(home).index_port}
    assert len(chosen) == 5


def test_a_service_that_fails_is_named_with_its_cause_and_log(home):
    broken = minio_binary(home)
    broken.parent.mkdir()
    broken.write_text("#!/bin/sh\necho 'FATAL the drive is read-only'; echo goodbye; exit 3\n")
    broken.chmod(0o700)
    with pytest.raises(NightdeskError) as failure:
        start(home, MINIO)
    assert str(failure.value) == (
        "minio failed to start (exit status 3): FATAL the drive is read-only\n"
        f"The log is {home}/logs/minio.log."
    )
    assert pids(load(home)) == {}


def test_down_works_while_a_setting_is_bad(home):
    settings = start(home, MINIO)
    (home / SETTINGS_FILE).write_text("NIGHTDESK_APP_PORT=many\n")
    assert "has stopped" in nightdesk(home, "down").stdout
    assert pids(settings) == {}


def test_existing_services_are_used_instead_of_our_own(home, services):
    configure(
        home,
        s3_url=services.s3_endpoint,
        s3_secret_key=services.s3_secret_key.get_secret_value(),
        qdrant_url=services.qdrant_endpoint,
        qdrant_api_key=services.qdrant_api_key.get_secret_value(),
    )
    settings = load(home)
    assert not {"minio", "index"} & {service.name for service in plan(settings)}
    assert {name for name, well in health(settings).items() if well} == {"minio", "index"}


def test_an_existing_service_that_refuses_us_is_named(tmp_path, services):
    wrong = {"qdrant_url": services.qdrant_endpoint, "qdrant_api_key": "wrong"}
    with pytest.raises(NightdeskError, match="NIGHTDESK_QDRANT_URL"), running(tmp_path, **wrong):
        pass


def test_logs_stay_small_and_old_task_logs_go(tmp_path, monkeypatch):
    monkeypatch.setattr(logs, "MAX_BYTES", 10)
    old, new = (logs.task_folder(tmp_path) / run / "1.log" for run in ("old", "new"))
    for log in (old, new):
        log.parent.mkdir(parents=True)
        log.touch()
    for path in (old, old.parent, new.parent):
        os.utime(path, (0, time.time() - 61 * 86_400))
    with logs.path(tmp_path, "app").open("a", buffering=1) as service:
        service.write("a long, long line\n")
        logs.rotate(tmp_path)
        service.write("next\n")
    logs.prune_tasks(tmp_path)
    assert logs.path(tmp_path, "app").read_text() == "next\n"
    assert (tmp_path / "logs" / "app.log.1").read_text() == "long line\n"
    assert sorted(logs.task_folder(tmp_path).rglob("*")) == [new.parent, new]
