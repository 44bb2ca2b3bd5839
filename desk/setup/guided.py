"""`desk init --guided`: asks the few things that a desk needs, and tries each answer."""

import asyncio
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
from pydantic import ValidationError

from agents.settings.engine import EngineSettings
from desk.home import Home
from desk.reference import commented_settings
from desk.setup import login
from tickets.mail.settings import ImapSettings, SmtpSettings
from tickets.mail.transport import health
from tickets.mail.transport.tokens import Client
from tickets.settings import ADDRESS
from tickets.util import files
from tickets.util.errors import DeskError
from tickets.util.text import count, one_line
from tickets.util.watch import stamps

PASSWORD_VARIABLE = "DESK_MAIL_PASSWORD"

_SERVERS = {
    "google": ("imap.gmail.com", "smtp.gmail.com"),
    "microsoft": ("outlook.office365.com", "smtp.office365.com"),
    "fastmail": ("imap.fastmail.com", "smtp.fastmail.com"),
}
_RECEIVERS = {"imap.gmail.com": "gmail", "outlook.office365.com": "microsoft", "imap.fastmail.com": "fastmail"}
"""For each IMAP server, whose word on a sender's identity counts."""

Say = Callable[[str], None]
Tables = dict[str, dict[str, Any]]


def run(home: Home, group: str | None, say: Say) -> None:
    """Writes nothing until the settings are known. What comes after that can also be done later, by command."""
    home.check_can_create(group)
    address = click.prompt("The address that customers write to", value_proc=_address)
    name = one_line(click.prompt("Your team's name, as it signs replies", default="Support"))
    tables: Tables = {"desk": {"address": address, "name": name}}
    tables |= _ask_mail_servers(home, address, say)
    if receiver := _RECEIVERS.get(tables.get("imap", {}).get("host", "")):
        tables["supervisor"] = {"authserv_id": receiver}
    tables |= _ask_engine(say)
    home.create(commented_settings(tables), group)
    say(f"\nWrote {home.settings_file}.\n")
    has_articles = _ask_help_centre(home, say)
    is_signed_in = home.config.imap.signs_in and _offer_sign_in(home, say)
    say("\nThe desk is made. Next:")
    for number, step in enumerate(_next_steps(home, has_articles, is_signed_in), 1):
        say(f"  {number}. {step}")


def _address(typed: str) -> str:
    address = typed.strip()
    if not re.fullmatch(ADDRESS, address) or "." not in address.rpartition("@")[2]:
        raise click.BadParameter("Write just the address, such as support@example.com.")
    return address


def _choose(question: str, choices: list[str], default: str) -> str:
    return str(click.prompt(question, default=default, type=click.Choice(choices, case_sensitive=False)))


def _ask_mail_servers(home: Home, address: str, say: Say) -> Tables:
    while True:
        provider = _choose("Who hosts its mail", [*_SERVERS, "other", "later"], "later")
        if provider == "later":
            return {}
        if provider in ("google", "microsoft"):
            oauth = {"username": address, "auth": provider}
            return {"imap": {"host": _SERVERS[provider][0], **oauth}, "smtp": {"host": _SERVERS[provider][1], **oauth}}
        if provider in _SERVERS:
            imap, smtp = ({"host": host} for host in _SERVERS[provider])
        else:
            imap, smtp = _ask_server("IMAP", 993), _ask_server("SMTP", 587)
        password = {"username": click.prompt("The login", default=address).strip(), "secret_env": PASSWORD_VARIABLE}
        tables = {"imap": imap | password, "smtp": smtp | password}
        if _servers_work(home, tables, say) or click.confirm("Keep these settings all the same?"):
            return tables


def _ask_server(protocol: str, usual_port: int) -> dict[str, Any]:
    def server(typed: str) -> dict[str, Any]:
        host, _, port = typed.strip().partition(":")
        try:
            checked = SmtpSettings.model_validate({"host": host or " ", "port": port or usual_port})
        except ValidationError:
            raise click.BadParameter(f"Write a name and a port, such as mail.example.com:{usual_port}.") from None
        return checked.model_dump(include={"host", "port"})

    answer: dict[str, Any] = click.prompt(f"The {protocol} server (NAME, or NAME:PORT)", value_proc=server)
    return answer


def _servers_work(home: Home, tables: Tables, say: Say) -> bool:
    """Logs in to both. A password that is typed is used for that, and is kept nowhere."""
    is_typed = not os.environ.get(PASSWORD_VARIABLE)
    if is_typed:
        question = "The password, to try it now; it is not stored (Enter skips)"
        os.environ[PASSWORD_VARIABLE] = click.prompt(question, default="", show_default=False, hide_input=True)
    try:
        findings = health.check(ImapSettings(**tables["imap"]), SmtpSettings(**tables["smtp"]), home.path)
    finally:
        if is_typed:
            del os.environ[PASSWORD_VARIABLE]
    for found in findings:
        say(f"  {found.name}: {found.detail}")
    return all(found.state != "failed" for found in findings)


def _ask_engine(say: Say) -> Tables:
    say("\nThe local engine quotes your help centre, and no mail leaves this machine.")
    say("The claude engine writes the replies. It sends customers' mail to Anthropic, and needs an API key.")
    if _choose("The engine", ["local", "claude"], "local") == "local":
        return {}
    settings = EngineSettings(kind="claude")
    if os.environ.get(settings.api_key_env) and click.confirm(f"Try the key in {settings.api_key_env}?", default=True):
        from agents.engines.claude.health import probe  # The SDK takes seconds to load.

        try:
            say(f"  {asyncio.run(probe(settings))}")
        except DeskError as error:
            say(f"  {error} `desk doctor` tries again.")
    return {"engine": {"kind": "claude"}}


def _ask_help_centre(home: Home, say: Say) -> bool:
    """Copies it into knowledge/, and returns whether there is one."""
    question = "Your help centre: its web address, or a folder of articles (Enter skips)"
    while typed := click.prompt(question, default="", show_default=False).strip().strip("'\""):
        try:
            say(f"  {_copy_help_centre(typed, home.path / 'knowledge')}")
        except (DeskError, OSError) as error:
            say(f"  {one_line(str(error))}")
        else:
            return True
    return False


def _copy_help_centre(source: str, knowledge: Path) -> str:
    """Returns what was copied, as a sentence."""
    from agents.tools.help_centre.articles import SUFFIXES
    from agents.tools.help_centre.copying import copies

    folder = Path(source).expanduser()
    is_host = re.fullmatch(r"[\w-]+(\.[\w-]+)+(:\d+)?(/\S*)?", source) and not folder.is_dir()
    if "://" in source or is_host:
        copied = copies.add(knowledge, source)
        missed = f" {count(len(copied.failures), 'page')} failed; `desk knowledge sync` tries again."
        return f"Copied {count(copied.changes.added, 'article')}." + (missed if copied.failures else "")
    articles = stamps(folder, SUFFIXES, deep=True)
    if not articles:
        raise DeskError(f"{folder} is not a folder with articles in it.")
    if knowledge.resolve().is_relative_to(folder.resolve()):
        raise DeskError(f"{folder} holds the desk itself; name the folder that has only the articles.")
    for name in stamps(folder, "", deep=True):  # Not only the articles: they may include other files.
        target = knowledge
        for part in Path(name).parent.parts:
            target = files.make_folder(target / part)
        files.write_whole(knowledge / name, (folder / name).read_bytes())
    return f"Copied {count(len(articles), 'article')}."


def _offer_sign_in(home: Home, say: Say) -> bool:
    say("\nSigning in needs an OAuth app of your own; docs/guide/setup.md says how to register one.")
    while click.confirm("Sign in now?"):
        try:
            login.sign_in(home, None, Client(id=""), say)
        except DeskError as error:
            say(f"  {error}")
        else:
            return True
    return False


def _next_steps(home: Home, has_articles: bool, is_signed_in: bool) -> list[str]:
    config, steps = home.config, []
    if not has_articles:
        steps.append(f"Put your articles in {home.path / 'knowledge'}, or run `desk knowledge add URL`.")
    if not config.imap.host:
        steps.append("Bring tickets in with `desk import FILE`, or connect a mailbox in desk.toml.")
    elif config.imap.signs_in and not is_signed_in:
        steps.append("Run `desk login`.")
    for variable in (config.imap.secret_env, config.engine.api_key_env if config.engine.kind == "claude" else ""):
        if variable and not os.environ.get(variable):
            steps.append(f"Set {variable} where the desk will run.")
    return [*steps, "Run `desk`."]
