"""What a search's folder holds beside search.json: its cells, and the trials of each."""
