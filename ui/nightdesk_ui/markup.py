"""HTML from the templates, in which whatever staff or scanners wrote stays text."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

templates = Environment(
    loader=PackageLoader("nightdesk_ui"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)


def render(template: str, **values: Any) -> str:
    return templates.get_template(f"{template}.html").render(values)
