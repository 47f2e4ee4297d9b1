"""Whole libraries of benchmarks: any data set of PyG, and any folder of OGB."""
