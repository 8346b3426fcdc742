"""Lessons: the file schema, per-step sessions and saved progress. Scene kinds are reached through the registry."""
