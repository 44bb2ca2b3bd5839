DOUBLE_CHARGE = "Your checkout page crashed with an error 500 when I paid, and now my card was charged twice."
INVOICE = "Could you send me a copy of last month's invoice for my subscription?"


def roles(api):
    """Who called, by name, since workers call in any order."""
    return sorted(call.role for call in api.calls)
