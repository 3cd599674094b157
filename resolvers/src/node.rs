//! Anything, by its id.

use async_graphql::{Context, ID, Interface, Object};
use veinway_catalog::Result;

use crate::{
    access::{ApiKey, AuditEntry},
    assets::{AnyAsset, Api, Application, Column, Dashboard, Database, File, Job, Table, Topic},
    labels::{Classification, Owner, Tag, Term},
    pipelines::Pipeline,
    quality::{Alert, NotificationChannel, QualityRule},
    session::{HasSession, Nullable, Session},
    sources::Source,
    tasks::Task,
};

/// Something with an id.
#[derive(Interface)]
#[graphql(field(
    name = "id",
    ty = "ID",
    desc = "Opaque and permanent: it survives renames and re-crawls."
))]
pub(crate) enum Node {
    Database(Database),
    Table(Table),
    Column(Column),
    Job(Job),
    File(File),
    Topic(Topic),
    Dashboard(Dashboard),
    Api(Api),
    Application(Application),
    Tag(Tag),
    Classification(Classification),
    Term(Term),
    Owner(Owner),
    Source(Source),
    Pipeline(Pipeline),
    Task(Task),
    QualityRule(QualityRule),
    Alert(Alert),
    ApiKey(ApiKey),
    AuditEntry(AuditEntry),
    NotificationChannel(NotificationChannel),
}

#[derive(Default)]
pub struct NodeQuery;

#[Object]
impl NodeQuery {
    /// Anything, by its id; a deleted asset too. Unknown is null.
    async fn node(&self, ctx: &Context<'_>, id: ID) -> Nullable<Node> {
        Box::pin(find(ctx.session(), &id)).await.transpose()
    }
}

pub(crate) async fn find(session: &Session, id: &str) -> Result<Option<Node>> {
    Ok(if let Ok(id) = id.parse() {
        session.find_asset(id).await?.map(|asset| AnyAsset::from(asset).into())
    } else if let Ok(id) = id.parse() {
        session.named(id).await?.map(|row| Tag(row).into())
    } else if let Ok(id) = id.parse() {
        session.named(id).await?.map(|row| Classification(row).into())
    } else if let Ok(id) = id.parse() {
        session.named(id).await?.map(|row| Term(row).into())
    } else if let Ok(id) = id.parse() {
        session.named(id).await?.map(|row| Owner(row).into())
    } else if let Ok(id) = id.parse() {
        session.named(id).await?.map(|row| NotificationChannel(row).into())
    } else if let Ok(id) = id.parse() {
        session.source(Some(id)).await?.map(Node::from)
    } else if let Ok(id) = id.parse() {
        session.named(id).await?.map(|row| Pipeline(row).into())
    } else if let Ok(id) = id.parse() {
        session.task(id).await?.map(Node::from)
    } else if let Ok(id) = id.parse() {
        session.rule(id).await?.map(Node::from)
    } else if let Ok(id) = id.parse() {
        session.alert(id).await?.map(Node::from)
    } else if let Ok(id) = id.parse() {
        session.named(id).await?.map(|row| ApiKey(row).into())
    } else if let Ok(id) = id.parse() {
        session.audit_entry(id).await?.map(Node::from)
    } else {
        None
    })
}
