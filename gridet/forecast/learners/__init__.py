"""The learners, from ridge regression to recurrent nets."""
