"""The only ways a ticket changes, for the TUI, the CLI and the agents alike. Each is one transaction."""
