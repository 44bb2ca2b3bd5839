"""Tries the desk as it is now set up: on labelled tickets, or on its own past."""
