"""How long the service takes to stop, once it is told to."""

GRACE_SECONDS = 5
"""How long a mail that is being handed over, or an alert command that is running, is given to finish."""
DEADLINE_SECONDS = 8
"""When the process ends, whatever its threads are still doing. The next start puts right what that interrupts."""
