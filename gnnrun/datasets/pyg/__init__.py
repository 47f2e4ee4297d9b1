"""Reading through PyG: opening its data set classes, and turning their graphs into records."""
