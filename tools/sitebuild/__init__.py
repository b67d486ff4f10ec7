"""Turns the checked Markdown pages into the site, its notebooks and its downloads."""
