"""The worker's side of Flink's keyed state."""
