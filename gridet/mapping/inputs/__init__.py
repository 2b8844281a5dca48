"""What a run reads, and the checks that the inputs agree."""
