"""Recomputes a worker's arithmetic from the evidence, so that a sum or a share can stand in a reply."""

import ast
import operator
import re
from collections.abc import Callable, Collection
from datetime import date, timedelta
from decimal import Decimal, DecimalException

from agents.case.judgements import Calculation
from agents.checks import figures
from agents.language import entities
from tickets import money, quantities

_LONGEST = 200
_OPERATORS: dict[type[ast.operator], Callable[[Decimal, Decimal], Decimal]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}
# What a figure may be multiplied or divided by without evidence: a count, the days of a month or a year, per cent.
_FACTORS = {*range(1, 13), *range(28, 32), 52, 100, 365}
_WHOLES = (1, 100)
_FROM_A_DATE = re.compile(r"(\d{4}-\d\d-\d\d) *([+-])(.+)")
_RESULT = re.compile(r"\d[\d.,]*")


class _Wrong(Exception):
    pass


def fault(calculation: Calculation, sources: Collection[str]) -> str | None:
    """Returns what is wrong with the calculation, as a clause, or None if the sources bear it out."""
    expression, known = calculation.expression.strip(), set()
    for source in sources:
        known |= figures.numbers(source)
    try:
        if dated := _FROM_A_DATE.fullmatch(expression):
            _check_date(dated, calculation.result, known, sources)
        else:
            _check_number(expression, calculation.result, known, sources)
    except _Wrong as wrong:
        return f"in {expression[:_LONGEST]}, {wrong}"
    return None


def _check_date(dated: re.Match[str], result: str, known: set[Decimal], sources: Collection[str]) -> None:
    start, sign, days = dated.groups()
    if entities.unsupported(start, sources):
        raise _Wrong(f"{start} is in no evidence")
    try:
        end = date.fromisoformat(start) + timedelta(days=int(_value(days, known)) * (1 if sign == "+" else -1))
    except (ValueError, OverflowError):
        raise _Wrong("there is no such day") from None
    if result.strip() != end.isoformat():
        raise _Wrong(f"the result is {end}")


def _check_number(expression: str, result: str, known: set[Decimal], sources: Collection[str]) -> None:
    value, written = _value(expression, known), _RESULT.findall(result)
    if len(written) != 1:
        raise _Wrong("the result must be one number, with its unit")
    if not any(abs(value - reading) < Decimal("0.01") for reading in money.readings(written[0]).values()):
        is_whole_units = any(money.decimals(currency) == 0 for currency in quantities.currencies(result))
        if not (is_whole_units and round(value) in money.readings(written[0]).values()):
            raise _Wrong(f"the result is {value:.2f}")
    if quantities.currencies(result):
        priced = (result.replace(written[0], operand) for operand in _RESULT.findall(expression))
        if all(entities.unsupported(amount, sources) for amount in priced):
            raise _Wrong("no number is an amount of that currency in the evidence")


def _value(expression: str, known: set[Decimal]) -> Decimal:
    try:
        if len(expression) > _LONGEST:
            raise SyntaxError
        value, is_grounded = _evaluated(ast.parse(expression.strip(), mode="eval").body, known)
    except (SyntaxError, ValueError, DecimalException):
        raise _Wrong("only numbers, brackets and + - * / can be worked out") from None
    if not is_grounded:
        raise _Wrong("no number comes from the evidence")
    return value


def _evaluated(node: ast.expr, known: set[Decimal]) -> tuple[Decimal, bool]:
    """Returns the value, and whether it rests on a number of the evidence."""
    match node:
        case ast.Constant(value=int() | float() as written):
            number = Decimal(str(written))
            # 0.3 and 0.7 are how one writes "30%" and "30% off".
            is_share = 0 < number < 1 and bool({number * 100, 100 - number * 100} & known)
            if number not in known and not is_share and number not in _FACTORS:
                raise _Wrong(f"{written} is in no evidence")
            return number, number in known or is_share
        case ast.BinOp(op=sign) if type(sign) in _OPERATORS:
            sides = [_evaluated(node.left, known), _evaluated(node.right, known)]
            for number, is_grounded in sides:
                if isinstance(sign, ast.Add | ast.Sub) and not is_grounded and number not in _WHOLES:
                    raise _Wrong(f"{number} is in no evidence")
            return _OPERATORS[type(sign)](sides[0][0], sides[1][0]), sides[0][1] or sides[1][1]
    raise SyntaxError
