"""Stories and emerging words: what is new, from its first documents."""
