"""What happens around the training steps. No callback knows a method by name."""
