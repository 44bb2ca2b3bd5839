"""Connections to mail servers, and the outbox folder."""
