"""The engine that asks a language model. Only `api`, and what imports it, loads the SDK."""
