"""The customer records that a desk keeps as files."""
