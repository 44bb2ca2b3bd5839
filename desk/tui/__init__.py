"""The terminal interface. Only this package imports Textual.

Its folders import in one direction: text, widgets, screens, verbs, and then the modules here.
"""
