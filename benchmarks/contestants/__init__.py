"""The contestants of benchmarks/peers.py. Each runs in a process of its own, so that its CPU time is its own."""
