//! Terms and tables as CSV, a page at a time.

use itertools::Itertools;
use veinway_connectors::sheet;
use veinway_entities::source;
use veinway_model::{
    AssetKind, CsvSeparator,
    input::{AssetFilter, TermFilter},
};

use super::{
    dictionary::{self, Labels, column_cell},
    labels::cell,
    terms, version,
};
use crate::{
    Asset, Caller, Catalog, Error, Page, Paging, Result, Tag, Term, assets::columns_of,
    labels::linked, store::keyed,
};

const DICTIONARY: [&str; 10] = [
    "source",
    "table",
    "column",
    "type",
    "description",
    "owners",
    "tags",
    "terms",
    "inherited tags",
    version::HEADING,
];

/// A part of a file. The pages, one after another, are the whole.
pub struct SheetPage {
    pub csv: String,
    /// Without the header.
    pub rows: usize,
    /// The terms or tables that it holds.
    pub page: Page<()>,
}

impl SheetPage {
    fn new<T>(
        page: Page<T>,
        header: &[&str],
        mut rows: Vec<Vec<String>>,
        separator: CsvSeparator,
    ) -> Result<Self> {
        let (count, mut csv) = (rows.len(), String::new());
        if !page.has_previous {
            // Without a byte order mark, Excel reads the file in the system's own encoding.
            csv.push('\u{feff}');
            rows.insert(0, header.iter().map(ToString::to_string).collect());
        }
        let separator = if separator == CsvSeparator::Comma { b',' } else { b';' };
        csv += &sheet::write(&rows, separator).map_err(Error::internal)?;
        Ok(Self { csv, rows: count, page: page.map(drop) })
    }
}

impl Catalog {
    pub async fn export_terms(
        &self,
        caller: &Caller,
        filter: TermFilter,
        separator: CsvSeparator,
        paging: &Paging,
    ) -> Result<SheetPage> {
        let page = self.terms(caller, filter, paging).await?;
        let owners = page.items.iter().filter_map(|term| term.owner_id).collect_vec();
        let owners = terms::owner_names(self.store.read(caller.tenant), owners).await?;
        let row = |term: &Term| {
            let mut cells = terms::cells(term, &owners);
            cells.push(version::cell(term.id.0, terms::WRITTEN, &cells));
            cells
        };
        let rows = page.items.iter().map(row).collect();
        SheetPage::new(page, &terms::HEADINGS.each_ref().map(|h| h.name), rows, separator)
    }

    /// A row for each table, followed by one for each of its columns.
    pub async fn export_dictionary(
        &self,
        caller: &Caller,
        filter: &AssetFilter,
        separator: CsvSeparator,
        paging: &Paging,
    ) -> Result<SheetPage> {
        let scope = self.store.read(caller.tenant);
        let page = self.list_assets(caller, &[AssetKind::Table], filter, paging).await?;
        let sources = page.items.iter().filter_map(|table| table.source_id).collect_vec();
        let sources = keyed(scope.get_many::<source::Entity>(sources).await?, |source| source.id);
        let mut ids = page.items.iter().map(|table| table.id).collect_vec();
        let columns = columns_of(scope, &ids).await?;
        ids.extend(columns.values().flatten().map(|column| column.id));
        let (labels, all_tags) =
            (Labels::of(scope, &ids).await?, linked::<Tag>(scope, &ids).await?);

        let row = |table: &Asset, column: Option<&Asset>| {
            let asset = column.unwrap_or(table);
            let source = table.source_id.and_then(|id| sources.get(&id));
            let own = labels.tags.get(&asset.id).map_or(&[][..], Vec::as_slice);
            let all = all_tags.get(&asset.id).into_iter().flatten();
            let kind = asset.table_type.map(|kind| kind.to_string());
            let written = labels.cells(asset);
            let version = version::cell(asset.id.0, dictionary::WRITTEN, &written);
            let [description, owners, tags, terms] = written;
            vec![
                source.map(|source| source.name.clone()).unwrap_or_default(),
                table.qualified_name.clone(),
                column.map(column_cell).unwrap_or_default().into(),
                asset.data_type.clone().or(kind).unwrap_or_default(),
                description,
                owners,
                tags,
                terms,
                cell(all.filter(|tag| !own.contains(tag))),
                version,
            ]
        };
        let mut rows = Vec::new();
        for table in &page.items {
            rows.push(row(table, None));
            rows.extend(columns.get(&table.id).into_iter().flatten().map(|c| row(table, Some(c))));
        }
        SheetPage::new(page, &DICTIONARY, rows, separator)
    }
}
