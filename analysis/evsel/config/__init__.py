"""Settings: the YAML loader and the models that it fills."""
