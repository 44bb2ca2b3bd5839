"""The engine that needs no key. It routes, quotes and fills in procedures; it never invents prose."""
