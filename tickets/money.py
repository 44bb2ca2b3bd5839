"""Money is whole minor units with a currency. This reads it as people write it, and writes it one way."""

import re
from collections.abc import Iterable
from decimal import Decimal
from typing import Self

from pydantic import BaseModel, ConfigDict, Field

_DECIMALS = dict.fromkeys(re.findall(r"\w+", "BIF CLP DJF GNF JPY KMF KRW MGA PYG RWF UGX VND VUV XAF XOF XPF"), 0)
_DECIMALS |= dict.fromkeys(("BHD", "JOD", "KWD", "OMR", "TND"), 3)
SIGNS = {
    "$": ("USD", "CAD", "AUD", "NZD", "SGD", "HKD", "MXN", "BRL", "ARS", "CLP", "COP", "TWD"),
    "€": ("EUR",),
    "£": ("GBP",),
    "¥": ("JPY", "CNY"),
    "₹": ("INR",),
    "₩": ("KRW",),
}
"""The currencies that each sign can mean, likeliest first."""
CODES = frozenset(
    "AED BGN CHF CZK DKK EGP HUF IDR ILS ISK KES MYR NGN NOK PEN PKR PLN QAR RON SAR SEK THB TRY UAH ZAR".split()  # noqa: SIM905
).union(_DECIMALS, *SIGNS.values())
"""The currencies that are recognised in prose. A record may name any other."""

_UNIT = rf"[A-Za-z]{{3}}|[A-Z]{{0,2}}[{''.join(SIGNS)}]"
_WRITTEN = re.compile(rf"([-−]?)({_UNIT})?\s*([-−]?)(\d(?:[\d.,'’\s]*\d)?|[.,]\d+)\s*({_UNIT})?")
_GROUPED = r"(\d*|[1-9]\d{{0,2}}(?:[{0}'’\s]\d{{2,3}})*[{0}'’\s]\d{{3}})(?:[{1}](\d+))?"
_STYLES = {".": re.compile(_GROUPED.format(",", ".")), ",": re.compile(_GROUPED.format(".", ","))}


def decimals(currency: str) -> int:
    return _DECIMALS.get(currency, 2)


def readings(text: str) -> dict[str, Decimal]:
    """The number under each decimal mark that fits it: "49,50" has one reading, "1,234" has two, a word has none."""
    written = _WRITTEN.fullmatch(text.strip())
    if not written:
        return {}
    sign = "-" if written[1] or written[3] else ""
    found = {mark: style.fullmatch(written[4]) for mark, style in _STYLES.items()}
    return {
        mark: Decimal(f"{sign}0{''.join(filter(str.isdecimal, n[1]))}.{n[2] or ''}") for mark, n in found.items() if n
    }


def currencies(text: str) -> tuple[str, ...]:
    """What the signs or codes around an amount allow; empty for a bare number."""
    written = _WRITTEN.fullmatch(text.strip())
    units = sorted(filter(None, (written[2], written[5])), key=str.isalpha) if written else []
    return SIGNS.get(units[-1][-1], (units[-1].upper(),)) if units else ()


class Money(BaseModel):
    model_config = ConfigDict(frozen=True)

    minor: int
    currency: str = Field(pattern="^[A-Z]{3}$")

    @classmethod
    def parse(cls, text: str, currency: str) -> Self:
        """Raises ValueError, with a clause that says why, unless the text is an exact amount in this currency."""
        if currency not in (currencies(text) or [currency]):
            raise ValueError(f"{text!r} is not in {currency}")
        places = decimals(currency)
        found = readings(text)
        if len(set(found.values())) > 1 and ("." in text) != (places == 3):
            raise ValueError(f"{text!r} could be {found['.']:f} or {found[',']:f}")
        minor = next(iter(found.values())).scaleb(places) if found else None
        if minor is None or minor != minor.to_integral_value():
            raise ValueError(f"{text!r} is not an amount in {currency}")
        return cls(minor=int(minor), currency=currency)

    @property
    def number(self) -> str:
        """As in "1234.50"."""
        return f"{Decimal(self.minor).scaleb(-decimals(self.currency)):f}"

    def __str__(self) -> str:
        return f"{self.number} {self.currency}"

    def is_written(self, text: str) -> bool:
        """No price has three decimals unless its currency has, so in a letter "1,234" and "1.234" are thousands."""
        read = min if decimals(self.currency) == 3 else max
        is_currency = self.currency in (currencies(text) or [self.currency])
        return is_currency and read(readings(text).values(), default=None) == Decimal(self.number)


def total(amounts: Iterable[Money | None]) -> Money | None:
    """None if there is no money among them."""
    present = [money for money in amounts if money]
    if len({money.currency for money in present}) > 1:
        raise ValueError("amounts in different currencies have no total")
    return Money(minor=sum(money.minor for money in present), currency=present[0].currency) if present else None
