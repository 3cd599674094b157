//! From a source, or a URL that is to become one, to a connector.

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use veinway_connectors::{Connector, SourceUrl};
use veinway_model::{Action, SourceId};

use crate::{Caller, Catalog, Code, Error, Result, Source, check};

/// One connector for each source and URL, because it is what limits the load on that source.
pub(crate) type Connectors = Mutex<FxHashMap<SourceId, (String, Connector)>>;

impl From<veinway_connectors::Error> for Error {
    fn from(error: veinway_connectors::Error) -> Self {
        use veinway_connectors::Error::*;
        match error {
            Invalid(_) | Rejected(_) | RowSecurity(_) => Self::new(Code::BadInput, error),
            Unreachable(_) | TimedOut(_) => Self::unavailable(error),
        }
    }
}

impl Catalog {
    /// Connects to a saved source, and returns the engine's name and version.
    pub async fn test_source(&self, caller: &Caller, name: &str) -> Result<String> {
        caller.authorize(Action::TestSource)?;
        let source = self.store.read(caller.tenant).source_by_name(name).await?;
        Ok(self.connect(&source).await?.version().await?)
    }

    /// Connects to a URL, and returns the engine's name and version. Nothing is saved.
    pub async fn test_url(&self, caller: &Caller, url: &str) -> Result<String> {
        caller.authorize(Action::TestSource)?;
        let url = self.accept_url(caller, url, true).await?;
        Ok(self.dial(caller.tenant, &url).await?.version().await?)
    }

    pub(super) async fn accept_url(
        &self,
        caller: &Caller,
        text: &str,
        skip_test: bool,
    ) -> Result<SourceUrl> {
        check::text("url", Some(&text.into()))?;
        let bad = |cause: Error| Error::bad_input("url", cause);
        let url = SourceUrl::parse(text).map_err(Error::from).map_err(bad)?;
        self.check_fence(caller.tenant, &url).await.map_err(bad)?;
        if !skip_test {
            let connector = self.dial(caller.tenant, &url).await.map_err(bad)?;
            connector.version().await.map_err(Error::from).map_err(bad)?;
        }
        Ok(url)
    }

    async fn connect(&self, source: &Source) -> Result<Connector> {
        let url = self.key.open(&source.sealed_url).ok_or_else(|| {
            let name = &source.name;
            Error::unavailable(format!(
                "the URL of `{name}` was deleted, or encrypted with another key; enter it again"
            ))
        })?;
        self.dial(source.tenant_id, &SourceUrl::parse(&url)?).await
    }

    pub(crate) async fn connector(&self, source: &Source) -> Result<Connector> {
        let is_current = |(url, _): &(String, Connector)| *url == source.sealed_url;
        let known = self.connectors.lock().get(&source.id).cloned().filter(is_current);
        if let Some((_, connector)) = known {
            return Ok(connector);
        }
        let new = (source.sealed_url.clone(), self.connect(source).await?);
        let mut connectors = self.connectors.lock();
        let kept = connectors.remove(&source.id).filter(is_current).unwrap_or(new);
        connectors.insert(source.id, kept.clone());
        Ok(kept.1)
    }
}
