"""Readers and writers of datasets, graphs, archives and exports."""
