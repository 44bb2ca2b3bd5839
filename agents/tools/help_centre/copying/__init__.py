"""Copies a public help centre into knowledge/, and keeps the copy up to date."""
