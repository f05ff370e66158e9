"""HTML from the templates, in which whatever staff or scanners wrote stays text.

Streamlit reads its labels, messages and captions as Markdown, so such text never goes into those.
"""

from datetime import datetime
from importlib.resources import files
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined

from nightdesk.accounts import Role
from nightdesk_ui.desk import desk

LOGO = (files("nightdesk_ui") / "assets" / "logo.svg").read_text()
_templates = Environment(
    loader=PackageLoader("nightdesk_ui"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)


def render(template: str, /, **values: Any) -> str:
    return _templates.get_template(f"{template}.html").render(values)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _day(moment: datetime) -> str:
    return f"{moment.astimezone(desk().zone):%-d %b %Y}"


def _moment(moment: datetime) -> str:
    return f"{_day(moment)}, {moment.astimezone(desk().zone):%H:%M}"


def _percent(share: float) -> str:
    """Only what is certain is called 100%."""
    return f"{share if share == 1 else min(share, 0.99):.0%}"


_templates.globals |= {"Role": Role, "logo": f"data:image/svg+xml,{quote(LOGO)}"}
_templates.filters |= {
    "counted": counted,
    "day": _day,
    "moment": _moment,
    "percent": _percent,
    "number": "{:,}".format,
    "base_name": lambda key: key.rpartition("/")[2],
}
