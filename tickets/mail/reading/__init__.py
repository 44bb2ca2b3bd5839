"""Turns a raw mail into a message."""
