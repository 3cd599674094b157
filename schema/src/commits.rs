//! Tells in a mutation's reply which of its changes were committed.
//!
//! A change is committed before its selection is resolved, so an error alone does not say.

use async_graphql::{Response, Value};
use veinway_catalog::CommitState;
use veinway_resolvers::Session;

pub(crate) fn tell(mut response: Response, session: &Session) -> Response {
    let committed = session.mutations(CommitState::Committed);
    if !committed.is_empty() {
        let names = committed.join("`, `");
        for error in &mut response.errors {
            error.message += &format!(" (the change by `{names}` was committed)");
        }
    }
    let unknown = session.mutations(CommitState::Unknown);
    if !unknown.is_empty() {
        response = response.extension("maybeCommitted", Value::from(unknown));
    }
    response.extension("committed", Value::from(committed))
}
