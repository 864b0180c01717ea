"""Where answers, events and dead letters go."""
