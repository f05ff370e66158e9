"""The local stack: MinIO, the index, Airflow and the app, kept running by one supervisor."""

from nightdesk_ops.stack.probes import health
from nightdesk_ops.stack.state import pids

__all__ = ["health", "pids"]
