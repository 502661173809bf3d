"""Searches an untrusted engine with obfuscated queries, and ranks its answers locally."""
