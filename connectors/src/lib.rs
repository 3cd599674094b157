//! Outside databases in, observations out.
