"""Parquet files of results in the work bucket: a row for each page of an analysis."""

import io
import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import asdict

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from sqlalchemy import select

from nightdesk.archive import Archive
from nightdesk.catalog import chunked
from nightdesk.catalog.tables import parts
from nightdesk.errors import NotFound, RunFailed
from nightdesk_ml.errors import NightdeskError
from nightdesk_ml.records import PageResult

FORMAT = 1
_FORMAT_KEY = b"nightdesk.format"


def encode(rows: Sequence[tuple[str, str, PageResult]]) -> bytes:
    """`rows` are (analysis, document, page)."""
    found = [page for _, _, page in rows]
    described = [page.description for page in found]
    columns = {
        "analysis": [analysis for analysis, _, _ in rows],
        "document": [document for _, document, _ in rows],
        "number": [page.number for page in found],
        "geometry": [json.dumps(asdict(page.geometry)) for page in found],
        "blank": [bool(page.blank) for page in found],
        "unfamiliar": [bool(each.unfamiliar) for each in described],
        "probabilities": _matrix([each.probabilities for each in described], np.float32),
        "look": _matrix([each.look for each in described], np.float32),
        "features": _matrix([each.features for each in described], np.float16),
    }
    if towers := [each.tower for each in described if each.tower is not None]:
        columns["tower"] = _matrix(towers, np.float16)
    return _write(pa.table(columns, metadata={_FORMAT_KEY: str(FORMAT)}))


def read(
    archive: Archive, analyses: Iterable[str], columns: Collection[str], skip_lost: bool = False
) -> Iterator[pd.DataFrame]:
    """The rows of these analyses, a frame for each file, with `analysis`, `document` and `number`.

    A column that the model does not have, such as `tower` with `fast`, is left out.
    """
    wanted: dict[str, list[str]] = defaultdict(list)
    with archive.catalog.read() as db:
        for chunk in chunked(analyses):
            for analysis, file in db.execute(select(parts).where(parts.c.analysis.in_(chunk))):
                wanted[file].append(analysis)
    for file, inside in wanted.items():
        try:
            table = _open(archive, file, ["analysis", "document", "number", *columns])
        except NotFound as error:
            if skip_lost:
                continue
            raise RunFailed(
                f"Stored results are lost: {error} Run `nightdesk check --repair`."
            ) from error
        yield table.filter(pc.field("analysis").isin(inside)).to_pandas()


def keep_only(archive: Archive, file: str, analyses: Collection[str]) -> None:
    """Write the file again without the rows of any other analysis."""
    try:
        table = _open(archive, file)
    except NotFound:
        return
    archive.work.put(file, _write(table.filter(pc.field("analysis").isin(list(analyses)))))


def _matrix(rows: Sequence[np.ndarray], kind: type) -> pa.Array:
    matrix: np.ndarray = np.stack(rows).astype(kind)
    return pa.FixedSizeListArray.from_arrays(matrix.ravel(), matrix.shape[1])


def _write(table: pa.Table) -> bytes:
    data = io.BytesIO()
    pq.write_table(table, data, compression="zstd", use_dictionary=["analysis", "document"])
    return data.getvalue()


def _open(archive: Archive, file: str, columns: Sequence[str] | None = None) -> pa.Table:
    try:
        parquet = pq.ParquetFile(pa.BufferReader(archive.work.get(file)))
    except pa.ArrowInvalid as error:
        raise NotFound(f"{file} is damaged: delete it from the work bucket.") from error
    if (stored := int(parquet.schema_arrow.metadata[_FORMAT_KEY])) > FORMAT:
        raise NightdeskError(
            f"{file} has format {stored}, made by a newer Nightdesk. Upgrade Nightdesk."
        )
    return parquet.read(columns and [c for c in columns if c in parquet.schema_arrow.names])
