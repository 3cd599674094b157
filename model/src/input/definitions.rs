use async_graphql::InputObject;

use super::{CreateQualityRuleInput, CreateTagInput, CreateTermInput};

/// Tags, terms and rules as they should be. Each is found by its name (a rule, on its table), and
/// is created or replaced. What is not mentioned is left alone.
#[derive(Default, InputObject)]
pub struct DefinitionsInput {
    /// The tags.
    #[graphql(default)]
    pub tags: Vec<CreateTagInput>,
    /// The glossary terms.
    #[graphql(default)]
    pub terms: Vec<CreateTermInput>,
    /// The quality rules.
    #[graphql(default)]
    pub rules: Vec<CreateQualityRuleInput>,
}

vocabulary! {
    /// What applying a definition did, or would do.
    pub enum DefinitionOutcome {
        /// It did not exist.
        Created,
        /// It existed, and differed.
        Updated,
        /// It was already so.
        Unchanged,
    }
}
