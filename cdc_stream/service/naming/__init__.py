"""Having a language model write the labels."""
