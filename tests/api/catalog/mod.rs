//! The dictionary, and crawls.

mod labels;
