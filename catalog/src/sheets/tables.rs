//! Which table each row of a dictionary is about.

use itertools::Itertools;
use veinway_connectors::sheet::Row;
use veinway_model::{AssetKind, Path};

use super::import::Import;
use crate::{
    Asset, Error, Result, Source,
    assets::names::{self, Match, Matches},
    check,
    labels::Named,
    store::Scope,
};

/// A table as some rows name it.
#[derive(PartialEq, Eq, Hash)]
struct Mention<'a> {
    source: &'a str,
    /// As the cells spell it and, since a space at the end is seldom meant, without those.
    spellings: [Path; 2],
}

impl<'a> Mention<'a> {
    fn of(row: &'a Row) -> Result<Self> {
        if row.trimmed("table").is_empty() {
            return Err(Error::bad_input("table", "may not be empty"));
        }
        let path = |table: &str| {
            let cells = [row.trimmed("database"), row.trimmed("schema"), table];
            let paths = cells.into_iter().filter(|cell| !cell.is_empty());
            let paths = paths.map(|cell| cell.parse().unwrap_or_else(|_| Path::new([cell])));
            Path::new(paths.flat_map(|path| path.parts().to_vec()))
        };
        let spellings = [row.get("table").unwrap_or_default(), row.trimmed("table")].map(path);
        check::at_most("table", spellings[0].parts().len(), check::MAX_PATH_PARTS, "parts")?;
        Ok(Self { source: row.trimmed("source"), spellings })
    }

    /// The live tables that fit it best.
    fn tables<'m>(&self, matches: &'m Matches, source: Option<&Source>) -> Vec<&'m Asset> {
        let source = source.map(Named::id);
        let fits = |Match { asset, .. }: &&Match| {
            asset.kind == AssetKind::Table
                && asset.is_live()
                && (source.is_none() || asset.source_id == source)
        };
        let best = |path: &Path| {
            // An export leaves the source empty for a table that has none.
            let name = path.to_string();
            let is_exact =
                |table: &&Asset| table.source_id == source && table.qualified_name == name;
            names::best(path, matches.of(path).filter(fits)).into_iter().max_set_by_key(is_exact)
        };
        self.spellings.iter().map(best).find(|tables| !tables.is_empty()).unwrap_or_default()
    }
}

impl Import {
    /// Each table that the rows name, with its rows in order.
    pub async fn tables<'r>(
        &mut self,
        scope: Scope<'_>,
        rows: &[&'r Row],
    ) -> Result<Vec<(Asset, Vec<&'r Row>)>> {
        let mentions =
            rows.iter().filter_map(|row| Some((self.accept(row, Mention::of(row))?, *row)));
        let mentions = mentions.into_group_map();
        let paths = mentions.keys().flat_map(|mention| &mention.spellings).collect_vec();
        let matches = names::ending_in(scope, paths).await?;
        let sources = mentions.keys().map(|mention| mention.source).collect_vec();
        let sources = scope.all_named::<Source>(sources).await?;

        let mut found = Vec::new();
        for (mention, rows) in mentions {
            let source = sources.get(&check::key(mention.source));
            let name = format!("{:.300}", mention.spellings[1].to_string());
            let tables = mention.tables(&matches, source);
            let cause = match (&tables[..], source) {
                (_, None) if !mention.source.is_empty() => {
                    format!("there is no source `{:.300}`", mention.source)
                }
                ([], None) => format!("there is no table `{name}`"),
                ([], Some(source)) => format!("there is no table `{name}` in {}", source.name),
                ([table], _) => {
                    found.extend(rows.into_iter().map(|row| (*table, row)));
                    continue;
                }
                _ => names::ambiguous(scope, &name, &tables).await?.message,
            };
            rows.iter().for_each(|row| self.refuse(row, &cause));
        }
        found.sort_by_key(|(table, row)| (table.id, row.number));
        let tables = found.chunk_by(|a, b| a.0.id == b.0.id);
        Ok(tables
            .map(|all| (all[0].0.clone(), all.iter().map(|(_, row)| *row).collect()))
            .collect())
    }
}
