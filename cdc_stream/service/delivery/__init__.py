"""From sources through the pipeline to sinks, with nothing lost."""
