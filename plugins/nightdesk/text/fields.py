"""What a page's point holds for word search."""

from collections.abc import Iterable

from nightdesk.text.tokens import runs, tokens

MAX_CHARACTERS = 200_000
"""Of one page. A newspaper's has about 30,000."""


def of_names(keys: Iterable[str]) -> list[str]:
    """Each key apart, so that no phrase runs from one into the next."""
    return [" ".join(tokens(key)) for key in keys]


def of_text(text: str) -> dict[str, object]:
    """`words` is searched, and `text` is what snippets are cut from."""
    text = text[:MAX_CHARACTERS]
    return {"words": [" ".join(token for token, _ in run) for run in runs(text)], "text": text}
