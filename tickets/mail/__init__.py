"""Mail: reading it, threading it, and writing a reply."""
