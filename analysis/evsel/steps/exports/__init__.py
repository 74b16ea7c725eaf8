"""What the setting `export` asks for, where it needs the events or the models."""
