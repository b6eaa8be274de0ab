"""weir's pages allow no script, so a frame round one measures what Chromium made of it."""

import html
import json
import os
import re
import shutil
from typing import Any

from support import WeirTest


def look_at(test: WeirTest, page: str, script: str, *flags: str) -> Any:
    """What `script` returns. It has `page`, `style(element)` and `all(selector)`."""
    frame = test.write("frame.html", f"""<iframe src="{page}" width=1200 height=800></iframe><script>onload = () => {{
        const page = frames[0].document, style = frames[0].getComputedStyle;
        const all = selector => [...page.querySelectorAll(selector)];
        document.body.textContent = JSON.stringify((() => {{ {script} }})());
    }}</script>""")
    result = test.execute(
        shutil.which("chromium") or "chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
        "--disable-background-networking", "--disable-component-update", "--disable-sync",
        *(["--no-sandbox"] if os.geteuid() == 0 else []), f"--user-data-dir={test.folder / 'profile'}",
        "--allow-file-access-from-files", *flags, "--dump-dom", frame.as_uri())
    return json.loads(html.unescape(re.sub("<[^>]*>", "", result.stdout.decode())))
