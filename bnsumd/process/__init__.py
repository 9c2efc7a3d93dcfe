"""What each of our processes needs: its log, and a line to its parent or its children."""
