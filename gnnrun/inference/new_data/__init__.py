"""Reading new data as a run read the data that it was trained on."""
