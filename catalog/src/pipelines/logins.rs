//! The two ends of a pipeline, and the connectors that are compiled for them.

use veinway_connectors::{
    SourceUrl,
    replication::{Blueprint, Login, Settings},
};
use veinway_model::{
    PipelineEndpoint, PipelineEngine, SourceKind, TenantId, input::PipelineEndpointInput,
};

use super::Pipeline;
use crate::{Catalog, Code, Error, Result, Source, check};

/// An end as it is stored, and as it is used.
pub(super) struct End {
    pub endpoint: PipelineEndpoint,
    pub sealed: String,
    pub login: Login,
}

pub(super) struct Compiled {
    pub connectors: [Settings; 3],
    logins: [Login; 2],
}

impl Compiled {
    /// Kafka Connect's words, without our passwords.
    pub fn conceal(&self, text: &str) -> String {
        self.logins[0].conceal(&self.logins[1].conceal(text))
    }
}

impl Catalog {
    pub(super) async fn accept_end(
        &self,
        tenant: TenantId,
        field: &'static str,
        input: PipelineEndpointInput,
        old: Option<&PipelineEndpoint>,
    ) -> Result<End> {
        let bad = |cause: Error| Error::bad_input(field, cause);
        check::text(field, input.url.as_ref())?;
        check::line(field, input.secret.as_ref())?;
        let source = self.store.read(tenant).source_called(input.source.as_deref()).await?;
        let url = match (&input.url, &source) {
            (Some(url), _) => url.clone(),
            (None, Some(source)) => self.unseal(&source.sealed_url)?,
            (None, None) => return Err(Error::bad_input(field, "needs a `source` or a `url`")),
        };
        let mut login = Login::parse(&url).map_err(Error::from).map_err(bad)?;
        self.fence.check_host(login.host()).map_err(bad)?;
        // The workers are kept from the gateway's own database, as crawls are.
        let has_provider = self.replication()?.cluster.secrets.is_some();
        if let (true, Ok(url)) = (self.is_guarded(), SourceUrl::parse(&url)) {
            match self.dial(tenant, &url).await {
                // Only the workers have the password, and the operator gave it to them.
                Err(error) if has_provider && error.code == Code::Unavailable => {}
                outcome => drop(outcome.map_err(bad)?),
            }
        }
        if let Some(source) = &source {
            login.engine = self.engine_of(source, &login).await.map_err(bad)?;
        }
        let secret =
            input.secret.or(source.as_ref().filter(|_| has_provider).map(|s| s.name.clone()));
        let endpoint = PipelineEndpoint {
            engine: login.engine,
            source: source.map(|source| source.id),
            url: input.url.is_some().then(|| login.redacted.clone()),
            secret,
        };
        self.replication()?.cluster.admit(&endpoint, old).map_err(Error::from).map_err(bad)?;
        let sealed = input.url.map(|url| self.key.seal(&url)).unwrap_or_default();
        Ok(End { endpoint, sealed, login })
    }

    /// Offsets, a slot and a first copy all belong to one database.
    pub(super) async fn is_same_end(
        &self,
        tenant: TenantId,
        old: &PipelineEndpoint,
        new: &End,
    ) -> Result<bool> {
        Ok((new.endpoint.engine, new.endpoint.source) == (old.engine, old.source)
            && self.address_of(tenant, old).await?.is_some_and(|old| old.is_beside(&new.login)))
    }

    /// An end's login, without its password.
    pub(super) async fn address_of(
        &self,
        tenant: TenantId,
        end: &PipelineEndpoint,
    ) -> Result<Option<Login>> {
        let url = match (&end.url, end.source) {
            (None, Some(id)) => self.store.read(tenant).require::<Source>("source", id).await?.url,
            (url, _) => url.clone().unwrap_or_default(),
        };
        Ok(Login::parse(&url).ok())
    }

    /// One kind of source stands for both MySQL and MariaDB, which Debezium tells apart.
    async fn engine_of(&self, source: &Source, login: &Login) -> Result<PipelineEngine> {
        match (source.kind, login.engine) {
            (SourceKind::Postgres, PipelineEngine::Postgres) => Ok(login.engine),
            (SourceKind::Mysql, PipelineEngine::Mysql | PipelineEngine::Mariadb) => {
                let is_mariadb =
                    self.connector(source).await?.version().await?.starts_with("MariaDB");
                Ok(if is_mariadb { PipelineEngine::Mariadb } else { PipelineEngine::Mysql })
            }
            (kind, _) => {
                Err(Error::conflict(format!("the URL must be for {kind}, as the source is")))
            }
        }
    }

    /// An end that uses its source's login follows that source's changes of password.
    pub(super) async fn url_of(
        &self,
        tenant: TenantId,
        end: &PipelineEndpoint,
        sealed: &str,
    ) -> Result<String> {
        match end.source.filter(|_| end.url.is_none()) {
            Some(id) => {
                let source: Source = self.store.read(tenant).require("source", id).await?;
                self.unseal(&source.sealed_url)
            }
            None => self.unseal(sealed),
        }
    }

    pub(super) async fn logins(&self, pipeline: &Pipeline) -> Result<[Login; 2]> {
        let (tenant, spec) = (pipeline.tenant_id, &*pipeline.spec);
        let source = self.url_of(tenant, &spec.source, &pipeline.sealed_source).await?;
        let target = self.url_of(tenant, &spec.target, &pipeline.sealed_target).await?;
        Ok([Login::parse(&source)?, Login::parse(&target)?])
    }

    pub(super) async fn compile(&self, pipeline: &Pipeline) -> Result<Compiled> {
        let logins = self.logins(pipeline).await?;
        let tenant = self.store.head(pipeline.tenant_id).await?.name;
        let (id, spec, cluster) = (pipeline.id, &*pipeline.spec, &self.replication()?.cluster);
        let [source, target] = &logins;
        let shared_targets = &self.shared_targets(pipeline, target).await?;
        let connectors =
            Blueprint { id, tenant: &tenant, spec, source, target, cluster, shared_targets }
                .compile()?;
        Ok(Compiled { connectors, logins })
    }

    fn unseal(&self, sealed: &str) -> Result<String> {
        self.key.open(sealed).ok_or_else(|| {
            Error::conflict("a URL was deleted, or encrypted with another key; enter it again")
        })
    }
}
