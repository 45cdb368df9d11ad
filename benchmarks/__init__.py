"""Speed and accuracy. docs/benchmarks.md has the commands and the results."""
