"""What the command-line tests share."""
