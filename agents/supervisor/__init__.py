"""The loop that takes a ticket to a draft or an escalation."""
