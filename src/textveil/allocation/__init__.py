"""Splits one budget over the words of a text."""
