//! What a quality rule asks, and what a check finds.
