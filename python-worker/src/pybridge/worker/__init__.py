"""The process that runs functions for a Flink operator. Not for import by users."""
