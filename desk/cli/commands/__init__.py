"""One module for each command, named after it, with the command as `command`. Heavy imports go inside it."""
