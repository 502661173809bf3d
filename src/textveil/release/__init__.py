"""Texts in, private texts and a receipt out."""
