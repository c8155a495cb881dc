"""The Jupyter server extension of goodsim lab, for what Jupyter has no setting."""

import os
import signal
import threading
from pathlib import Path
from typing import Any

import nbformat

# In a clone, the Go files that have to lie among the tutorials.
HIDDEN = ["embedded_tutorials.go", "embedded_tutorials_test.go"]

MARKDOWN_TAGS = """a abbr b blockquote br code dd del details div dl dt em h1 h2 h3 h4 h5 h6 hr i img kbd li ol p pre s
small span strong sub summary sup table tbody td th thead tr u ul""".split()
MARKDOWN_ATTRIBUTES = "align alt class colspan height href id open rowspan src start title width".split()


def _jupyter_server_extension_points() -> list[dict[str, str]]:
    return [{"module": __name__}]


def _load_jupyter_server_extension(server: Any) -> None:
    folder = os.environ.pop("GOODSIM_LAB", None)
    if folder is None:
        return  # a second Jupyter, started from a terminal in the lab
    end_with_goodsim()
    server.contents_manager.hide_globs = server.contents_manager.hide_globs + HIDDEN
    server.config.HTMLExporter.preprocessors.append(keep_trusted_outputs)
    server.config.HTMLExporter.filters.update({"strip_files_prefix": markdown_cleaner()})
    # A signature is of the content, so it trusts no tutorial that has changed.
    for path in Path(folder, "tutorials").glob("*.ipynb"):
        server.contents_manager.notary.sign(nbformat.read(str(path), as_version=4))


def end_with_goodsim() -> None:
    """Leaves the terminal's signals to goodsim. One that came in the middle of stopping would strand the kernels."""
    os.setpgrp()

    def watch() -> None:
        os.read(0, 1)
        os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=watch, daemon=True).start()


def keep_trusted_outputs(notebook: Any, resources: Any) -> tuple[Any, Any]:
    """Sanitises an export as JupyterLab does its page: Markdown always, and outputs unless they are trusted."""
    # The server sets these marks from the signature, whatever the file says.
    trusted = all(cell.metadata.get("trusted") for cell in notebook.cells if cell.cell_type == "code")
    has_raw_cell = any(cell.cell_type == "raw" for cell in notebook.cells)
    if resources.get("should_sanitize_html") and trusted and not has_raw_cell:
        resources["should_sanitize_html"] = False
        resources["goodsim_cleans_markdown"] = True
    return notebook, resources


def markdown_cleaner() -> Any:
    """Returns a stand-in for the filter that nbconvert passes each Markdown cell through last."""
    import jinja2

    def clean(context: Any, html: str) -> Any:
        # These are slow to import, and only an export needs them.
        import bleach
        from nbconvert.filters import strip_files_prefix

        html = strip_files_prefix(html)
        if not context["resources"].get("goodsim_cleans_markdown"):
            return html
        protocols = ["http", "https", "mailto", "data"]
        return bleach.clean(html, tags=MARKDOWN_TAGS, attributes=MARKDOWN_ATTRIBUTES, protocols=protocols)

    return jinja2.pass_context(clean)
