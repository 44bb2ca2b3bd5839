"""One reader for each file format. Each yields arrivals, and a rejection for what it cannot read."""
