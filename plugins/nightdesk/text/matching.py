"""A query's terms as requests to Qdrant's text index, which ranks by BM25."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from qdrant_client import models as q

from nightdesk.filters import Filters
from nightdesk.index import Index, as_filter
from nightdesk.text.query import Query, Term

Scores = dict[str, float]
"""Page ids, best first."""

_FIELDS = ("words", "names")


@dataclass(frozen=True)
class Exact:
    """The pages that have every term."""

    together: Scores
    """In the text, next to each other as they were typed."""
    anywhere: Scores
    first_by_name: Scores
    """The first pages of documents whose name has them all, lest one long file fill the list."""
    by_name: Scores


@dataclass(frozen=True)
class Matcher:
    index: Index
    query: Query
    filters: Filters
    limit: int

    def exact(self) -> Exact:
        terms = self.query.terms
        whole = tuple(token for term in terms for token in term)
        named = [_has("names", term) for term in terms]
        first = q.FieldCondition(key="number", match=q.MatchValue(value=1))
        requests = [
            self._request("names", whole, [*named, first]),
            self._request("names", whole, named),
            self._request("words", whole, [_has("words", whole)]),
        ]
        if len(terms) > 1:
            requests.append(self._request("words", whole, having(terms)))
        first_by_name, by_name, *in_text = self.index.ranked(requests)
        return Exact(in_text[0], in_text[-1], first_by_name, by_name)

    def partial(self, respellings: Iterable[str], at_least: int) -> Scores:
        """The pages that have every quotation, and a telling word or one of `respellings`."""
        terms = self.query.telling
        words = [*(term[0] for term in terms if len(term) == 1), *respellings]
        if not terms:
            return {}
        asked = [*(token for term in self.query.terms for token in term), *words]
        requests = []
        for field in _FIELDS:
            options: list[q.Condition] = [_has(field, term) for term in terms if len(term) > 1]
            if words:
                options.append(
                    q.FieldCondition(key=field, match=q.MatchTextAny(text_any=" ".join(words)))
                )
            conditions = [*having(self.query.quoted), q.Filter(should=options)]
            requests.append(self._request(field, asked, conditions, at_least))
        return merged(*self.index.ranked(requests))

    def _request(
        self,
        field: str,
        tokens: Iterable[str],
        conditions: Sequence[q.Condition],
        at_least: int = 1,
    ) -> q.QueryRequest:
        return q.QueryRequest(
            query=q.TextQuery(text=q.TextQueryInput(query=" ".join(dict.fromkeys(tokens)))),
            using=field,
            filter=as_filter(self.filters, conditions),
            limit=max(self.limit, at_least),
            with_payload=False,
        )


def having(terms: Iterable[Term]) -> list[q.Condition]:
    """Each term must stand in the page's text or in the name of one of its scans."""
    return [q.Filter(should=[_has(field, term) for field in _FIELDS]) for term in set(terms)]


def merged(*lists: Scores) -> Scores:
    """By each page's best score, which does not depend on how long the lists are."""
    best: Scores = {}
    for page, score in sorted((p for each in lists for p in each.items()), key=lambda p: -p[1]):
        best.setdefault(page, score)
    return best


def _has(field: str, term: Term) -> q.FieldCondition:
    match = q.MatchPhrase(phrase=" ".join(term)) if len(term) > 1 else q.MatchText(text=term[0])
    return q.FieldCondition(key=field, match=match)
