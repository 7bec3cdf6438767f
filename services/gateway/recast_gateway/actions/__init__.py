"""What a message can ask for besides a conversion: cancel, replay, erase and intercept."""
