"""The desk's figures, for `desk stats` and the overview screen. docs/stats.md defines each."""
