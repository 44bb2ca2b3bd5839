"""Small helpers that know nothing of tickets."""
