"""From a file to typed columns and features. Nothing here knows of graphs."""
