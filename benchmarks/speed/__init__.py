"""labelquorum beside its peers, on the same input in one run. `python -m benchmarks.speed --help` lists the groups."""
