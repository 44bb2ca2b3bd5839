"""OAuth for a hosted MCP server. The SDK discovers, registers and renews; the tokens stay in the desk's tokens/."""

from pathlib import Path

from mcp.client.oauth import FileOAuthStore, OAuthApp, UserAuth

from tickets.mail.transport import tokens
from tickets.util.errors import DeskError


def authority(home: Path, url: str) -> UserAuth:
    """Returns what signs requests to that server. It never opens a browser: without a sign-in, a request raises."""
    folder = home / tokens.FOLDER
    try:
        folder.mkdir(mode=0o700, exist_ok=True)
        (folder / "mcp").mkdir(mode=0o700, exist_ok=True)
    except OSError as error:
        raise DeskError(
            f"{folder} cannot be used: {error.strerror}. Only the user who ran `desk login` can."
        ) from error
    return OAuthApp("desk", store=FileOAuthStore(folder / "mcp", encryption_key=None)).auth(url, user_id="desk")


def has_signed_in(home: Path) -> bool:
    """Returns whether anybody has signed in to any MCP server. Until then nothing is made in tokens/."""
    try:
        return (home / tokens.FOLDER / "mcp").exists()
    except PermissionError:
        return False
