"""Rendering of a document as one self-contained HTML page. The template escapes all text."""

import base64
from collections.abc import Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined

from skewcast import __version__
from skewcast.reporting.document import Section
from skewcast.reporting.table_text import formatted, numeric_columns


def as_page(title: str, sections: Sequence[Section], for_print: bool = False) -> str:
    """Return the HTML of a page. A page `for_print` has larger type and no table of contents."""
    environment = Environment(
        loader=PackageLoader("skewcast.reporting"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "kind": lambda block: type(block).__name__,
        "base64": lambda data: base64.b64encode(data).decode(),
        "formatted": formatted,
        "numeric_columns": numeric_columns,
    }
    template = environment.get_template("page.html")
    return template.render(title=title, sections=sections, version=__version__, for_print=for_print)
