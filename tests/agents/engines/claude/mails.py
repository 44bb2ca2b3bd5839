DOUBLE_CHARGE = "Your checkout page crashed with an error 500 when I paid, and now my card was charged twice."
INVOICE = "Could you send me a copy of last month's invoice for my subscription?"
CHARGES = "email,id,amount,currency,status\nana@example.org,ch_1,49.00,USD,paid\nana@example.org,ch_2,49.00,USD,paid\n"
REFUND = {"kind": "refund", "target": "ch_2", "amount": "", "details": ""}


def roles(api):
    """Who called, by name, since workers call in any order."""
    return sorted(call.role for call in api.calls)
