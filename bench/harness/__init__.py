"""Finds the benchmark's rows, measures them and prints the table."""
