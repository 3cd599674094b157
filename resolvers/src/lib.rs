//! GraphQL types and dataloaders.
