"""The record: tickets, their mail and their journal. It knows nothing of AI or screens."""
