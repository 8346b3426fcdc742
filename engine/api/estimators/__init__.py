"""scikit-learn estimators over the engine's models."""
