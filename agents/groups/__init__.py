"""Groups tickets that are about one thing: incidents as they arrive, and the topics of a period."""
