"""Photos, tags and rankers. Nothing here does I/O."""
