"""What an operator is offered beside a ticket, and what the desk learns from their choice."""
