"""Take the manual's pictures from the simulated demo. `make pictures` runs this; it needs Chromium."""

import io
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from PIL import Image
from playwright.sync_api import Browser, sync_playwright

import sk_dss
from sk_dss.cli import main as cli

DOCS = Path(__file__).parents[1] / "docs"


@dataclass(frozen=True)
class Picture:
    """A window on a ``page`` in ``reports/``, from the top of the element ``start``. Its size is in pixels."""

    page: str
    width: int
    height: int
    start: str = "body"


PICTURES = {
    "report.png": Picture("index.html", 1200, 760),
    "operator.png": Picture("plants/dunmere.html", 390, 915),
    "action.png": Picture("plants/kestrel-park.html", 1000, 520, "#act"),
    "board.png": Picture("periods/*.html", 900, 620),
    "estimates.png": Picture("plants/elm-ford.html", 1000, 420, "#load"),
    "backtest.png": Picture("backtests/dunmere.html", 1000, 440, "h2"),
    "summary.png": Picture("summaries/*.html", 760, 500),
}


def write_reports(root: Path) -> None:
    """Run the demo, and the commands of docs/tasks.md whose pages are shown."""
    cli(["demo", str(root)], standalone_mode=False)
    last_year = sk_dss.Workspace(root).today().year - 1
    for command in (
        "actions set kestrel-park engine --status planned --owner Maintenance --cost 90000",
        f"report period {last_year}",
        "backtest dunmere",
        "report pages",
    ):
        cli(["-C", str(root), *command.split()], standalone_mode=False)


def take(browser: Browser, picture: Picture, reports: Path, output: Path) -> None:
    """Save one picture, in 256 colours. A chart is drawn only in view, so the page is scrolled first."""
    page = browser.new_page(viewport={"width": picture.width, "height": picture.height})
    page.goto(next(reports.glob(picture.page)).as_uri())
    page.locator(picture.start).first.evaluate("element => scrollTo(0, element.offsetTop - 12)")
    page.wait_for_timeout(2000)
    Image.open(io.BytesIO(page.screenshot())).quantize(method=Image.Quantize.FASTOCTREE).save(output, optimize=True)
    page.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        write_reports(Path(folder))
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for name, each in PICTURES.items():
            take(chromium, each, Path(folder) / "reports", DOCS / name)
