"""Documents in, answers out: the one pipeline, its replica of the state and its curator."""
