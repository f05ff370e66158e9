"""What staff do and see, in short."""

from nightdesk import search
from nightdesk.accounts import ADMIN, Role, User
from nightdesk.filters import Filters
from nightdesk.teaching import categories, corrections, fitting, refits

CLERK, VIEWER = User("kim", Role.REVIEWER), User("lee", Role.VIEWER)


def pages(archive, folder=""):
    hits = search.browse(archive, Filters(folder=folder), 1000)
    return sorted(hits, key=lambda hit: (hit.key, hit.page))


def shown(archive, folder=""):
    """Each page's category and whether it is unsure, once it is clear that the index agrees."""
    hits = pages(archive, folder)
    points = dict(archive.index(hits[0].model).payloads([hit.document for hit in hits]))
    for hit in hits:
        labels = [points[hit.id][name] for name in ("category", "confidence", "unsure")]
        assert labels == [hit.category, hit.confidence, hit.unsure]
    return [(hit.category, hit.unsure) for hit in hits]


def correct(archive, hits, category):
    return corrections.correct(archive, CLERK, {hit.id: category for hit in hits})


def refit(archive):
    refits.request(archive, ADMIN)
    fitting.catch_up(archive)
    return refits.history(archive, 1)[0]


def teach_receipts(archive):
    name = categories.add(archive, ADMIN, "Receipt").name
    return correct(archive, pages(archive, "receipt")[:10], name)
