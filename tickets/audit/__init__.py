"""The journal, read back: replay, verification, case files and erasure."""
