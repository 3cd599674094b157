//! Black-box tests and benchmarks.
