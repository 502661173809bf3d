"""HTTP fronts. They need the `web` extra."""
