"""Releases what a whole collection says, and not its records: the summary, and what is made from it."""
