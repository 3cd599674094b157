//! Lineage from the connectors that others have made. They are only read.

use itertools::Itertools;
use sea_orm::{ColumnTrait, QueryFilter};
use veinway_connectors::replication::{Existing, Login, Place, read_lineage};
use veinway_entities::source;
use veinway_model::{Action, AssetId};

use super::{
    lineage::{ColumnFlow, Flow},
    survey,
};
use crate::{Asset, Caller, Catalog, Result};

pub struct ImportedConnectors {
    /// One for each sink.
    pub jobs: Vec<AssetId>,
    pub notes: Vec<String>,
}

impl Catalog {
    pub async fn import_connectors(&self, caller: &Caller) -> Result<ImportedConnectors> {
        caller.authorize(Action::ImportConnectors)?;
        let (connect, mut all) = (&self.replication()?.connect, Vec::new());
        for name in connect.names().await?.into_iter().sorted() {
            if let Some(settings) = connect.settings(&name).await? {
                all.push(Existing { topics: connect.topics(&name).await?, name, settings });
            }
        }
        let (copies, notes) = read_lineage(&all);

        let mut editor = self.edit(caller, Action::ImportConnectors).await?;
        let sources = editor.tx.read().find::<source::Entity>();
        let sources =
            editor.tx.read().all(sources.filter(source::Column::IsDeleted.eq(false))).await?;
        let login = |source: source::Model| Some((source.id, Login::parse(&source.url).ok()?));
        let sources = sources.into_iter().filter_map(login).collect_vec();
        let spot = |Place { server, path }: &Place| {
            let same = sources
                .iter()
                .filter(|(_, own)| server.as_ref().is_some_and(|it| own.is_beside(it)));
            (same.exactly_one().ok().map(|(id, _)| *id), path.clone())
        };

        let mut jobs = Vec::new();
        for sink in copies.iter().map(|copy| &copy.sink).unique().collect_vec() {
            let copies = copies.iter().filter(|copy| copy.sink == *sink).collect_vec();
            let routes = copies.iter().map(|copy| [spot(&copy.from), spot(&copy.to)]).collect_vec();
            let mut flows = Vec::new();
            for (copy, sites) in copies.iter().zip(survey::sites(editor.tx.read(), &routes).await?)
            {
                let flow = |column: &Asset| {
                    let to = Some(copy.target_of(&column.name)?);
                    Some(ColumnFlow { from: column.id, to, expression: None })
                };
                let columns = sites[0].columns().filter_map(flow).collect();
                flows.push(Flow { sites, columns, missed: Vec::new() });
            }
            jobs.push(editor.draw_copies(&format!("connector:{sink:.240}"), flows).await?);
        }
        editor.commit(None).await?;
        Ok(ImportedConnectors { jobs, notes })
    }
}
