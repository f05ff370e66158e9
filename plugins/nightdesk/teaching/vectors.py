"""The stored vectors of many pages at once."""

from collections.abc import Iterable

import numpy as np

from nightdesk.archive import Archive
from nightdesk.catalog import chunked


def vectors(
    archive: Archive, model: str, pages: Iterable[str], using: str = "look"
) -> dict[str, np.ndarray]:
    """By page id, at unit length. A page that has not reached the index is left out."""
    from nightdesk.index import index_errors

    index = archive.index(model)
    with index_errors():
        return {
            str(point.id): np.array(point.vector[using], np.float32)  # type: ignore[index,call-overload]
            for chunk in chunked(pages)
            for point in index.client.retrieve(
                index.name, chunk, with_payload=False, with_vectors=[using]
            )
        }
