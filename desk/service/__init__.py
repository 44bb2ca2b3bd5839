"""The service, which does all slow work."""
