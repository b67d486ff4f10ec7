"""keras-tutor beside its peers. `make bench` runs it, and docs/benchmarks.md shows the result."""
