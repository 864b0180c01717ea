"""The `cdc-stream` command."""
