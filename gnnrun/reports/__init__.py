"""Tables, sentences, plots and report.html, made from run folders and nothing else.

Start at `summary`. Nothing here imports torch, so a report can be made later or in another process.
"""
