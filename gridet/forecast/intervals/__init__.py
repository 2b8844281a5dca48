"""Prediction intervals, learnt from out-of-sample errors."""
