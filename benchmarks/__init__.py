"""Speed and memory, measured from outside the product. `python -m benchmarks --help`."""
