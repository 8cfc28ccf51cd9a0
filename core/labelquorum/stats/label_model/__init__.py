"""Label consensus on plain arrays: `fit.fit_labels` learns about the annotators, and `decide.decide` uses it."""
