"""The desk's figures, for `desk stats` and the overview screen. docs/reference/measuring.md defines each."""
