"""What is particular to the files of each weather service."""
