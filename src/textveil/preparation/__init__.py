"""Downloads and builds everything that later runs need."""
