"""Comparisons, tables and report.html, made from run folders alone."""
