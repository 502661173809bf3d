"""Tests a privacy claim from outside, and bounds the true ε from below."""
