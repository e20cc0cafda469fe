"""md-plot: pictures of a run."""
