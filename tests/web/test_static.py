import sys

from tests.support.command import Service


def test_the_pages_types_do_not_depend_on_the_systems_table():
    """Windows' registry often says that .js is plain text, and browsers then refuse a module."""
    program = (
        "import mimetypes; from cdc_stream.cli.main import main;"
        "[mimetypes.add_type('text/plain', s) for s in ('.js', '.css', '.svg', '.html')]; main()"
    )
    options = ("--state", "memory", "--http", "127.0.0.1:0")
    with Service("run", *options, command=[sys.executable, "-c", program]) as service:
        with service.client() as client:
            pages = [client.get(f"/{name}") for name in ("app.js", "style.css", "icon.svg", "")]
        types = [page.headers["content-type"].partition(";")[0] for page in pages]
        assert types == ["text/javascript", "text/css", "image/svg+xml", "text/html"]
