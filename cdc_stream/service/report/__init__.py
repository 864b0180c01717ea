"""A state's report: one HTML file that opens offline, or a short Markdown digest."""
