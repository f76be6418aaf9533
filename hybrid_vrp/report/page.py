"""One HTML file that holds a page's markup, styles, scripts and data."""

import base64
import hashlib
import html
import json
from collections.abc import Sequence
from importlib.resources import files
from string import Template
from typing import Any

SHARED_SCRIPTS = ("dom", "view", "paint", "tiles", "map")


def render_page(
    name: str, title: str, data: dict[str, Any], scripts: Sequence[str], image_origin: str = ""
) -> bytes:
    """Join the assets called `name` with the shared ones and `data`.

    The page's policy lets the browser run this script alone, and fetch nothing but images from
    `image_origin`. Users' text reaches the page as JSON, and the scripts set it only as text.
    """
    script = "\n".join(_asset(f"{part}.js") for part in (*SHARED_SCRIPTS, *scripts))
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = (
        f"default-src 'none'; script-src 'sha256-{digest}'; style-src 'unsafe-inline'; "
        f"base-uri 'none'; form-action 'none'; img-src data: {image_origin}"
    )
    content = json.dumps(data, separators=(",", ":"), allow_nan=False, default=float)
    page = Template(_asset("page.html")).substitute(
        policy=policy,
        title=html.escape(title),
        style=_asset("page.css") + _asset(f"{name}.css"),
        body=_asset(f"{name}.html"),
        data=content.replace("<", r"\u003c"),  # so that no text can end the element
        script=script,
    )
    return page.encode(errors="replace")


def _asset(name: str) -> str:
    return (files("hybrid_vrp.report") / "assets" / name).read_text(encoding="utf-8")
