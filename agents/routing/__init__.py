"""The embedded router and the sensitive gate. Both engines use them."""
