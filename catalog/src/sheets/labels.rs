//! The cells that name owners, tags and terms.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use veinway_connectors::sheet::{Row, list};
use veinway_model::{Origin, TenantId};

use super::import::{Import, no_error};
use crate::{Asset, Label, Owner, Result, Tag, Term, check, labels::given, store::WriteTx};

/// A label that a cell can list.
pub(super) trait Listed: Label {
    const HEADING: &'static str;

    fn called(tenant_id: TenantId, id: Self::Id, name: &str) -> Self;
}

macro_rules! listed {
    ($($label:ident under $heading:literal),+) => {$(
        impl Listed for $label {
            const HEADING: &'static str = $heading;

            fn called(tenant_id: TenantId, id: Self::Id, name: &str) -> Self {
                let (name, name_key) = (name.into(), check::key(name));
                Self { tenant_id, id, name, name_key, ..Default::default() }
            }
        }
    )+};
}

listed!(Owner under "owners", Tag under "tags", Term under "terms");

/// Labels by [`check::key`].
pub(super) type Known<L> = FxHashMap<Vec<u8>, L>;

pub(super) fn cell<'a, L: Label>(labels: impl IntoIterator<Item = &'a L>) -> String {
    list::join(labels.into_iter().map(|label| label.name()))
}

impl Import {
    /// Those of these labels that exist, after making the others if that was asked for.
    pub async fn labels<L: Listed>(
        &mut self,
        tx: &mut WriteTx<'_>,
        names: Vec<&str>,
    ) -> Result<Known<L>> {
        let mut known = tx.read().all_named::<L>(names.clone()).await?;
        let mut new = Vec::new();
        for name in names {
            let is_wanted = self.create_labels && no_error(L::HEADING, name).is_ok();
            if is_wanted && !known.contains_key(&check::key(name)) {
                let label = L::called(tx.tenant(), tx.new_id(), name);
                tx.mark(&label);
                self.report.created_labels.push(format!("{} {name}", L::NOUN));
                known.insert(check::key(name), label.clone());
                new.push(label);
            }
        }
        tx.record_edits(new.iter().map(|label| (None, Some(label.clone()))).collect()).await?;
        tx.insert::<L::Table>(new).await?;
        Ok(known)
    }

    /// The labels with these names. The row is refused if any is missing.
    pub fn among<'a, L: Listed>(
        &mut self,
        row: &Row,
        known: &'a Known<L>,
        names: &[String],
    ) -> Vec<&'a L> {
        let missing = names.iter().filter(|name| !known.contains_key(&check::key(name)));
        let missing = missing.map(|name| format!("`{name}`")).join(" or ");
        if !missing.is_empty() {
            let hint = if self.create_labels { "" } else { " (`--create-labels` makes it)" };
            self.refuse(row, format!("there is no {} {missing}{hint}", L::NOUN));
        }
        names.iter().filter_map(|name| known.get(&check::key(name))).collect()
    }

    /// Gives each row's asset the labels in its cell.
    pub async fn relabel<L: Listed>(
        &mut self,
        tx: &mut WriteTx<'_>,
        targets: &[(&Row, Asset)],
    ) -> Result<()> {
        let mut cells = Vec::new();
        for (row, asset) in targets {
            cells.extend(self.names(row, L::HEADING).map(|names| (*row, asset, names)));
        }
        let names = cells.iter().flat_map(|(.., names)| names).map(String::as_str).collect_vec();
        let known = self.labels::<L>(tx, names).await?;
        let ids = cells.iter().map(|(_, asset, _)| asset.id).collect_vec();
        let carried = given::<L>(tx.read(), &ids).await?;

        let (mut links, mut unlinked) = (Vec::new(), Vec::new());
        for (row, asset, names) in &cells {
            let now = carried.get(&asset.id).map_or(&[][..], Vec::as_slice);
            let mut added = self.among(row, &known, names);
            added.retain(|label| now.iter().all(|other| other.id() != label.id()));
            let dropped = self.dropped(now, L::name, names);
            if added.is_empty() && dropped.is_empty() {
                continue;
            }
            for label in &dropped {
                let allowed = label.authorize_removal(&tx.caller);
                if let Err(error) = allowed {
                    self.refuse(row, format!("`{}` masks this: {error}", label.name()));
                }
                unlinked.push((*asset, *label));
            }
            links.extend(added.iter().map(|label| (*asset, *label)));
            let after = now.iter().filter(|label| !dropped.contains(label)).chain(added);
            self.record(row, &asset.qualified_name, L::HEADING, &cell(now), &cell(after));
            tx.note_asset(asset);
        }
        tx.detach(unlinked).await?;
        tx.attach(Origin::Person, links).await
    }
}
