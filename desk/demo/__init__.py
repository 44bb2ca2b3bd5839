"""The sample company. It is data only, and takes the same way in as anyone's."""

import csv
import mailbox
import shutil
from contextlib import closing
from datetime import timedelta
from email.utils import format_datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from desk.home import Home
from tickets.importers.run import import_paths
from tickets.models import Arrival, Mail
from tickets.operations import intake
from tickets.settings import DeskSettings
from tickets.store import Store, runners
from tickets.util import clock, files
from tickets.util.errors import DeskError

COMPANY = Path(__file__).parent / "company"
MAIL = Path(__file__).parent / "mail"
OUTAGE = Path(__file__).parent / "outage.csv"


def create(home: Home, group: str | None = None) -> None:
    home.create((COMPANY / "desk.toml").read_text("utf-8"), group)
    for source in sorted(COMPANY.glob("*/**/*")):
        target = home.path / source.relative_to(COMPANY)
        if source.is_dir():
            files.make_folder(target)
        elif not target.exists():
            files.write_whole(target, source.read_bytes())
    with home.open() as store:
        settings = Home(home.path).config.desk
        _import_mail(store, settings)
        _receive_outage(store, settings)


def _import_mail(store: Store, settings: DeskSettings) -> None:
    """Imports the mailbox, dated over the hours before the outage."""
    with TemporaryDirectory() as folder:
        dated = Path(folder) / "inbox.mbox"
        shutil.copyfile(MAIL / dated.name, dated)
        with closing(mailbox.mbox(dated)) as box:
            for number, (key, message) in enumerate(box.items()):
                message["Date"] = format_datetime(clock.now() - timedelta(hours=4) + number * timedelta(minutes=3))
                box[key] = message
        import_paths(store, settings, [dated])


def _receive_outage(store: Store, settings: DeskSettings) -> None:
    """Takes in the reports of an outage, dated so that it is going on now."""
    for number, row in enumerate(csv.DictReader(OUTAGE.read_text("utf-8").splitlines())):
        mail = Mail(
            sender=row["address"],
            sender_name=row["name"],
            to=[settings.address],
            subject=row["subject"],
            text=row["text"],
            date=clock.now() - timedelta(minutes=int(row["minutes_ago"])),
            message_id=f"<outage{number}@mail.example>",
        )
        intake.receive(store, settings, Arrival(mail), imported=True)


def remove(home: Home) -> None:
    if runners.any_alive(home.path / "locks", runners.SERVICE):
        raise DeskError(f"The demo in {home.path} is open; quit it first.")
    shutil.rmtree(home.path)
