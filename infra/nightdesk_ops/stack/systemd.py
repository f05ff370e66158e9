"""A systemd user unit that starts the stack when the machine boots."""

import hashlib
import os
import sys
from pathlib import Path

from nightdesk_ops.stack import state

# What the model's download and the calls to outside services need from the user's shell.
_KEPT = ("HF_HOME", "HF_HUB_CACHE", "XDG_CACHE_HOME", "SSL_CERT_FILE", "REQUESTS_CA_BUNDLE")


def write_unit(home: Path) -> Path:
    """Each home has a unit of its own."""
    usual = home == Path("~/.nightdesk").expanduser().resolve()
    suffix = "" if usual else "-" + hashlib.sha256(bytes(home)).hexdigest()[:6]
    config = Path(os.environ.get("XDG_CONFIG_HOME") or "~/.config").expanduser()
    file = config / "systemd" / "user" / f"nightdesk{suffix}.service"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(_unit(home))
    return file


def _unit(home: Path) -> str:
    variables = {"NIGHTDESK_HOME": str(home)} | {k: os.environ[k] for k in _KEPT if k in os.environ}
    nightdesk = f"{_quoted(sys.executable)} -P -m nightdesk_ops"
    return f"""\
[Unit]
Description=Nightdesk
StartLimitIntervalSec=0

[Service]
Type=forking
Environment={" ".join(_quoted(f"{name}={value}") for name, value in variables.items())}
# A stack that was started by hand is outside this unit, and would not be watched.
ExecStartPre={nightdesk} down
ExecStart={nightdesk} up
PIDFile={str(state.pid_file(home)).replace("%", "%%")}
# The supervisor stops its services in order.
KillMode=mixed
# A decoder that runs out of memory costs one file, not the stack.
OOMPolicy=continue
Restart=on-failure
RestartSec=30
TimeoutStartSec=30min
UMask=0077

[Install]
WantedBy=default.target
"""


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%") + '"'
