"""The groups of Textual workers that the input queue knows."""

BACKGROUND = "background"
"""The group of workers that no key waits for, because what they do cannot change what a key means."""
