"""From a decomposition and a learner to a fitted model."""
