"""`geotag serve`: the suggestion API and the map page."""
