//! Quality rules to SQL, and measurements to outcomes.
