"""Procedures: a desk's own rules for answering one kind of request."""
