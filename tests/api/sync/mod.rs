//! Search and the lineage graph on every backend, and through faults.
