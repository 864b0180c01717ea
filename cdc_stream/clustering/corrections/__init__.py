"""What users change in a model, kept beside what was fitted so that it lasts and can be undone."""
