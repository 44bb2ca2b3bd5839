"""The outside of the desk: its command, its settings, its service and its screens."""
