"""Airflow's scheduler, with the tasks' slowest libraries already imported.

Tasks are forked from it, so each is spared seconds of imports, and all share the memory.
"""

from importlib import import_module

_SLOW = ("great_expectations", "qdrant_client", "pyarrow.parquet", "pyarrow.compute", "minio")

if __name__ == "__main__":
    airflow = import_module("airflow.__main__")
    for library in _SLOW:
        import_module(library)
    airflow.main()
