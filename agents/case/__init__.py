"""One ticket as the agents see it, and the state of the work on it."""
