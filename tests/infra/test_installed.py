"""The main job, installed outside the checkout. `make installs` runs these."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from tests.stack import configure, environment

pytestmark = pytest.mark.long
CHECKOUT = Path(__file__).parents[2]
UV = Path(sys.executable).with_name("uv")


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_a_night_runs_from_an_install(source, tmp_path):
    home, venv = tmp_path / "home", tmp_path / "venv"

    def run(*command):
        done = subprocess.run(
            command, cwd=tmp_path, env=environment(home), capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    package = f"git+{CHECKOUT.as_uri()}"
    if source == "wheel":
        run(UV, "build", "--wheel", "--out-dir", tmp_path, CHECKOUT)
        (package,) = tmp_path.glob("*.whl")
    run(UV, "venv", "--python", sys.executable, venv)
    run(UV, "pip", "install", "--python", venv, "-c", CHECKOUT / "requirements.lock", package)
    configure(home, profile="fast")
    nightdesk = venv / "bin" / "nightdesk"
    try:
        run(nightdesk, "up")
        run(nightdesk, "upload", "--samples")
        run(nightdesk, "ingest")
        scans = json.loads(run(nightdesk, "status", "--json"))["scans"]
        hits = run(nightdesk, "search", "--category", "invoice", "--json").splitlines()
    finally:
        run(nightdesk, "down")
    assert scans["listed"] == scans["indexed"] > 0
    assert {json.loads(hit)["category"] for hit in hits} == {"invoice"}
