"""Who counts as verified, at each provider."""

import pytest

from agents.checks import sender
from tests.support.desk import eml
from tickets.mail.reading.parse import parse

PASS = "dkim=pass (signature was verified) header.d=example.org;dmarc=pass action=none header.from=example.org"
NONE = "dkim=none (message not signed) header.d=none;dmarc=none header.from=example.org"
FASTMAIL = "phl-mx-05.messagingengine.com"
MICROSOFT = "spf=pass (sender IP is 192.0.2.1) smtp.mailfrom=example.org"


@pytest.mark.parametrize(
    ("provider", "headers", "is_authentic"),
    [
        ("gmail", [f"mx.google.com; {PASS}"], True),
        ("gmail", [f"{MICROSOFT}; {PASS}"], False),
        ("microsoft", [f"{MICROSOFT}; {PASS};compauth=pass reason=100"], True),
        ("microsoft", [f"mx.microsoft.com 1; {MICROSOFT}; {PASS}"], True),
        ("microsoft", [f"{MICROSOFT}; {NONE}", f"{MICROSOFT}; {PASS}"], False),
        ("microsoft", [f"mx.example.net; {PASS}"], False),
        ("fastmail", [f"{FASTMAIL}; x-ptr=pass", f"{FASTMAIL}; arc=none", f"{FASTMAIL}; {PASS}"], True),
        ("fastmail", [f"{FASTMAIL}; x-ptr=pass", f"{FASTMAIL}; {NONE}", f"{FASTMAIL}; {PASS}"], False),
        ("fastmail", [f"{FASTMAIL}; x-ptr=pass", f"mx1.messagingengine.com; {PASS}"], False),
        ("fastmail", [f"notmessagingengine.com; {PASS}"], False),
    ],
)
def test_a_provider_is_named_in_place_of_its_server(provider, headers, is_authentic):
    raw = "".join(f"Authentication-Results: {header}\n" for header in headers).encode() + eml("Hello")
    assert sender.is_authentic(parse(raw).mail, provider) is is_authentic
