"""Getting a desk going: the guided set-up, and signing in to a mail provider."""
