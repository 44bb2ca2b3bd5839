"""Pure functions that turn the desk's data into styled text."""
