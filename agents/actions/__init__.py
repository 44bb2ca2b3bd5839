"""What workers may do besides answering: proposed by a worker, made exact and limited by code, carried out once."""
