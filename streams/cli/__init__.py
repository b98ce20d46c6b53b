"""The `geotag` command: one module for each subcommand."""
