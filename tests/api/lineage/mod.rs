//! Recorded SQL, and questions on the graph.
