"""Annotations where people want them: a pipe, a spreadsheet, a terminal or XMP sidecars."""
