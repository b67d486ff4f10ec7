"""Checks that a Markdown page says what its code does. See docs/writing-pages.md."""
