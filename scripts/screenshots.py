"""Draws the README's pictures from the real app on the sample company: `make docs`."""

import asyncio
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import resvg_py

from desk import demo
from desk.home import Home
from desk.service.loop import serve
from desk.session import Session
from desk.tui.app import DeskApp

DOCS = Path(__file__).parents[1] / "docs"


def save(app: DeskApp, name: str) -> None:
    svg = app.export_screenshot().replace("Fira Code", "DejaVu Sans Mono")
    (DOCS / f"{name}.png").write_bytes(bytes(resvg_py.svg_to_bytes(svg_string=svg)))


async def main(folder: Path) -> None:
    demo.create(Home(folder))
    await serve(Home(folder), once=True)
    with closing(Session(Home(folder), "sam")) as session:
        app = DeskApp(session)
        async with app.run_test(size=(140, 42)) as pilot:
            await pilot.pause()
            save(app, "escalation")
            app.workbench.go_to(1)
            await pilot.pause(0.5)
            save(app, "review")
            await pilot.resize_terminal(140, 26)
            await pilot.press("O")
            await app.input.drain()
            await pilot.pause(0.5)
            save(app, "outage")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        asyncio.run(main(Path(scratch) / "desk"))
