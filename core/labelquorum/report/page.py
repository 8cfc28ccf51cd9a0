"""report.html: one file that holds its styles, scripts and data, and loads nothing but Label Studio's own images."""

import base64
import hashlib
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

import msgspec
from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template
from markupsafe import Markup

from labelquorum.pipeline.analysis import Analysis
from labelquorum.report import wording
from labelquorum.report.model import Report
from labelquorum.report.page_data import page_data
from labelquorum.report.tasks import label_studio_address
from labelquorum.report.verdict import RELIABLE, TENTATIVE, grade_of

_HERE = Path(__file__).parent
_STYLES = ("base", "verdict", "tables", "details", "print")
_SCRIPTS = ("dom", "table", "matrix", "charts", "drawing", "spans", "task", "queue", "annotators", "main")


def render_html(analysis: Analysis, report: Report, links: Sequence[tuple[str, str]] = ()) -> str:
    """`links` are (text, address) pairs for the page's header."""
    data = page_data(analysis, report)
    address = label_studio_address(analysis.source)
    return _template().render(
        report=report,
        data=data,
        links=links,
        project_link=f"{address}/projects/{report.project}/data" if address and report.project else None,
        policy=_policy(address),
        styles=Markup(_inline("styles", _STYLES, "css")),
        scripts=[Markup(script) for script in _scripts()],
        # With every "<" escaped, no text of a user's can end the element or open a comment in it.
        json=Markup(msgspec.json.encode(data).replace(b"<", b"\\u003c").decode()),
    )


@cache
def _template() -> Template:
    environment = Environment(
        loader=FileSystemLoader(_HERE / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        percent=wording.percent, decimal=wording.decimal, counted=wording.counted, commas="{:,}".format
    )
    environment.globals.update(grade_of=grade_of, RELIABLE=RELIABLE, TENTATIVE=TENTATIVE)
    return environment.get_template("report.html")


def _inline(folder: str, names: Sequence[str], suffix: str) -> str:
    return "\n".join((_HERE / folder / f"{name}.{suffix}").read_text("utf-8") for name in names)


@cache
def _scripts() -> tuple[str, str]:
    return _inline("vendor", ["chart.umd.min"], "js"), '"use strict";\n' + _inline("scripts", _SCRIPTS, "js")


def _policy(label_studio: str | None) -> str:
    """Makes the browser refuse any script but ours and any request but for Label Studio's images."""
    digests = (base64.b64encode(hashlib.sha256(script.encode()).digest()).decode() for script in _scripts())
    scripts = " ".join(f"'sha256-{digest}'" for digest in digests)
    parts = urlsplit(label_studio or "")
    origin = f" {parts.scheme}://{parts.netloc.rpartition('@')[2]}" if parts.netloc else ""
    return (
        f"default-src 'none'; script-src {scripts}; "
        f"style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'; img-src data:{origin}"
    )
