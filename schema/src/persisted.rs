//! Automatic persisted queries: a client sends a document's SHA-256, and the document only if we
//! don't know it. So forgetting one costs a round trip, and replicas need share nothing.

use async_graphql::Request;
use quick_cache::sync::Cache;
use serde::Deserialize;
use sha2::{Digest, Sha256};
use veinway_catalog::{Code, Error, Result};

const MAX_KEPT: usize = 1_000;
const MAX_KEPT_BYTES: usize = 32 * 1024;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PersistedQuery {
    sha256_hash: String,
}

pub(crate) struct Persisted(Cache<String, String>);

impl Default for Persisted {
    fn default() -> Self {
        Self(Cache::new(MAX_KEPT))
    }
}

impl Persisted {
    /// Fills in the request's document, or keeps the one that it brings.
    pub fn complete(&self, request: &mut Request) -> Result<()> {
        let Some(given) = request.extensions.remove("persistedQuery") else { return Ok(()) };
        let bad =
            |cause: &dyn ToString| Error::bad_input("extensions.persistedQuery", cause.to_string());
        let hash = async_graphql::from_value::<PersistedQuery>(given)
            .map_err(|cause| bad(&cause))?
            .sha256_hash
            .to_lowercase();
        if request.query.is_empty() {
            // Clients look for exactly these words.
            let unknown = || Error::new(Code::PersistedQueryNotFound, "PersistedQueryNotFound");
            request.query = self.0.get(&hash).ok_or_else(unknown)?;
        } else if hex::encode(Sha256::digest(&request.query)) != hash {
            return Err(bad(&"sha256Hash is not that of the query"));
        } else if request.query.len() <= MAX_KEPT_BYTES {
            self.0.insert(hash, request.query.clone());
        }
        Ok(())
    }
}
