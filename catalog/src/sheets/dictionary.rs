//! Importing the descriptions and labels of tables and columns.

use itertools::{
    Either::{Left, Right},
    Itertools,
};
use rustc_hash::FxHashMap;
use veinway_connectors::sheet::{Heading, Row};
use veinway_model::{AssetId, CasePolicy, Origin, Patch};

use super::{
    import::{Import, tidy},
    labels::cell,
    version::{self, Form, Written},
};
use crate::{
    Asset, Error, Owner, Progress, Result, Tag, Term,
    assets::Editor,
    labels::{given, tags::clashes},
    store::{Scope, WriteTx},
};

pub(super) static HEADINGS: [Heading; 12] = [
    Heading { name: "table", aliases: "tablename 表名 表名称 表" },
    Heading {
        name: "column", aliases: "columnname field fieldname 字段名 字段名称 字段 列名"
    },
    Heading { name: "description", aliases: "comment comments 描述 说明 注释" },
    Heading { name: "owners", aliases: "owner 负责人" },
    Heading { name: "tags", aliases: "tag 标签" },
    Heading { name: "terms", aliases: "term 术语" },
    Heading { name: "source", aliases: "数据源" },
    Heading { name: "database", aliases: "databasename 数据库 库名" },
    Heading { name: "schema", aliases: "schemaname tableschema" },
    // An export has these for its reader.
    Heading { name: "type", aliases: "datatype 类型" },
    Heading { name: "inherited tags", aliases: "" },
    Heading { name: version::HEADING, aliases: "" },
];
pub(super) const WRITTEN: &Written = &[
    ("description", Form::Text),
    ("owners", Form::List),
    ("tags", Form::List),
    ("terms", Form::List),
];

/// How many tables are held in memory at once, with their columns.
const BATCH: usize = 100;

/// SQLite lets a column's name be empty, and an empty cell stands for the table itself.
pub(super) fn column_cell(column: &Asset) -> &str {
    if column.name.is_empty() { "\"\"" } else { &column.name }
}

/// The labels that some assets were given.
pub(super) struct Labels {
    owners: FxHashMap<AssetId, Vec<Owner>>,
    pub tags: FxHashMap<AssetId, Vec<Tag>>,
    terms: FxHashMap<AssetId, Vec<Term>>,
}

impl Labels {
    pub async fn of(scope: Scope<'_>, assets: &[AssetId]) -> Result<Self> {
        Ok(Self {
            owners: given(scope, assets).await?,
            tags: given(scope, assets).await?,
            terms: given(scope, assets).await?,
        })
    }

    /// An asset's cells, in the order of [`WRITTEN`].
    pub fn cells(&self, asset: &Asset) -> [String; 4] {
        [
            asset.description.clone().unwrap_or_default(),
            cell(self.owners.get(&asset.id).into_iter().flatten()),
            cell(self.tags.get(&asset.id).into_iter().flatten()),
            cell(self.terms.get(&asset.id).into_iter().flatten()),
        ]
    }
}

impl Import {
    pub async fn dictionary<'a>(
        &mut self,
        mut tx: WriteTx<'a>,
        rows: &[&Row],
        progress: &Progress,
    ) -> Result<WriteTx<'a>> {
        let mut written = WRITTEN.iter().map(|(name, _)| name);
        if rows.first().is_some_and(|row| written.clone().all(|name| row.get(name).is_none())) {
            let cause = format!("has none of the columns `{}`", written.join("`, `"));
            return Err(Error::bad_input("file", cause));
        }
        let tables = self.tables(tx.read(), rows).await?;
        for batch in tables.chunks(BATCH) {
            let mut editor = Editor::new(tx);
            let (whole, alone) = batch.iter().partition_map(|(table, rows)| {
                let names_column = |row: &&Row| !row.get("column").unwrap_or_default().is_empty();
                if rows.iter().any(names_column) {
                    Left(table.clone())
                } else {
                    Right(table.clone())
                }
            });
            editor.open(whole).await?;
            editor.open_to_describe(alone).await?;
            let mut targets = Vec::new();
            for (table, rows) in batch {
                targets.extend(self.targets(&editor, table, rows));
            }
            let count = targets.len();
            let targets = self.edited(editor.tx.read(), targets).await?;
            targets.iter().for_each(|(row, asset)| self.describe(&mut editor, row, asset));
            editor.flush().await?;
            tx = editor.tx;

            self.relabel::<Owner>(&mut tx, &targets).await?;
            let untagged = tx.relabelled.len();
            self.relabel::<Tag>(&mut tx, &targets).await?;
            let clashes = clashes(tx.read(), &tx.relabelled[untagged..]).await?;
            self.relabel::<Term>(&mut tx, &targets).await?;
            for (row, asset) in &targets {
                if let Some(clash) = clashes.get(&asset.id) {
                    self.refuse(row, format!("`{}` {clash}", asset.qualified_name));
                }
            }
            progress.advance(count);
        }
        Ok(tx)
    }

    /// Each of a table's rows with what it is about: the table, or one of its columns.
    fn targets<'r>(
        &mut self,
        editor: &Editor<'_>,
        table: &Asset,
        rows: &[&'r Row],
    ) -> Vec<(&'r Row, Asset)> {
        let fold = |name: &str| CasePolicy::Insensitive.fold(name.trim()).into_owned();
        let columns = editor.schema(table.id).into_iter().map(|id| &editor[id]);
        let columns = columns.into_group_map_by(|column| fold(column_cell(column)));
        let (mut targets, mut seen) = (Vec::new(), FxHashMap::default());
        for &row in rows {
            let (cell, whole) = (row.get("column").unwrap_or_default(), &table.qualified_name);
            let name = cell.trim();
            let alike = columns.get(&fold(cell)).into_iter().flatten().copied();
            let best = alike.max_set_by_key(|c| (column_cell(c) == cell, column_cell(c) == name));
            let target = match best[..] {
                [column] if !name.is_empty() || column.name == cell => Ok(column),
                _ if name.is_empty() => Ok(table),
                [] => Err(format!("`{whole}` has no column `{name:.300}`")),
                _ => Err(format!("`{whole}` has several columns like `{name}`; spell it exactly")),
            };
            match target.map(|asset| (asset, *seen.entry(asset.id).or_insert(row.number))) {
                Ok((asset, first)) if first == row.number => targets.push((row, asset.clone())),
                Ok((asset, first)) => {
                    self.refuse(row, format!("`{}` is also in row {first}", asset.qualified_name));
                }
                Err(cause) => self.refuse(row, cause),
            }
        }
        targets
    }

    /// Leaves out the rows that are as they were exported, and notes which of the others are outdated.
    async fn edited<'r>(
        &mut self,
        scope: Scope<'_>,
        targets: Vec<(&'r Row, Asset)>,
    ) -> Result<Vec<(&'r Row, Asset)>> {
        let (mut edited, mut to_compare) = (Vec::new(), Vec::new());
        for (row, asset) in targets {
            // The version of a row that was copied, or that is from another catalog, is another asset's.
            match self.exported(row, WRITTEN).filter(|exported| exported.id == asset.id.0) {
                Some(exported) if !exported.is_edited() => {
                    self.report.unedited_rows += 1;
                    continue;
                }
                exported => to_compare.extend(exported.map(|exported| (edited.len(), exported))),
            }
            edited.push((row, asset));
        }
        let ids = to_compare.iter().map(|(_, exported)| AssetId(exported.id)).collect_vec();
        let labels = Labels::of(scope, &ids).await?;
        for (index, exported) in to_compare {
            let (row, asset) = &edited[index];
            self.compare(row, &exported, &asset.qualified_name, &labels.cells(asset));
        }
        Ok(edited)
    }

    fn describe(&mut self, editor: &mut Editor<'_>, row: &Row, asset: &Asset) {
        let (id, before) = (asset.id, asset.description.as_deref());
        let is_ours = asset.description_origin == Some(Origin::Person);
        if !is_ours && row.trimmed("description").is_empty() {
            return;
        }
        let Patch::Set(text) = self.text(row, "description", before) else { return };
        // If the text is the one that a person's hid, it shows again as its own origin's.
        editor.describe(id, Origin::Person, None);
        if editor[id].description.as_deref().map(tidy) != text {
            editor.describe(id, Origin::Person, text.as_deref());
        }
        let after = editor[id].description.clone().unwrap_or_default();
        self.record(row, &asset.qualified_name, "description", before.unwrap_or_default(), &after);
        editor.tx.note_asset(asset);
    }
}
