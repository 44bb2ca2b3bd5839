"""What the screen and the commands show, read from the store."""
