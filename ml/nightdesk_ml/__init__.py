"""Bytes in, pages and numbers out. This package knows no service."""

import os

# The documents are confidential, and these libraries report usage unless told before import.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
