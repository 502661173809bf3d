"""Self-contained HTML pages and their plots, with one look."""
