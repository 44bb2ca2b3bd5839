"""The help centre: reading its articles, indexing them and searching them."""
