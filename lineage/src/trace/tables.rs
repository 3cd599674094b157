//! Lasting and temporary tables, as they stand at each point of the script.

use std::rc::Rc;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use veinway_model::{Path, SqlDialect};

use super::Tracer;
use super::columns::{Columns, Field, Relation, SCANNED_FIELDS};
use super::graph::{Node, NodeId};
use super::scope::Binding;
use crate::name::Name;
use crate::syntax::tree::{Ident, TableId, TableName};

/// The schemas through which engines let a temporary table be named.
const TEMPORARY_SCHEMAS: &[&str] = &["pg_temp", "temp", "global_temp", "_session", "session"];

/// Something that can be written.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    Table(TableId),
    Temporary(Name),
    Sink,
}

#[derive(Clone)]
pub struct Temporary {
    /// The lasting table that it hides.
    pub hides: TableId,
    pub relation: Relation,
}

impl<'a> Tracer<'a> {
    pub fn path(&self, table: TableId) -> &'a Path {
        &self.script.tables()[table]
    }

    pub fn place_of(&self, name: &TableName) -> Place {
        let own = &name.last().name;
        let is_temporary =
            self.temporaries.get(own).is_some_and(|temporary| match &name.parts[..] {
                [.., schema, _] if !own.text().starts_with('#') => {
                    temporary.hides == name.id
                        || TEMPORARY_SCHEMAS.iter().any(|word| schema.name.is(word))
                }
                _ => true,
            });
        if is_temporary { Place::Temporary(own.clone()) } else { Place::Table(name.id) }
    }

    /// What a name in a `FROM` clause reads.
    pub fn table(&mut self, name: &TableName) -> Binding {
        let own = &name.last().name;
        let cte = self
            .ctes
            .get(own)
            .and_then(|ctes| ctes.last())
            .or_else(|| {
                self.trigger_tables.iter().find(|(name, _)| name == own).map(|(_, rows)| rows)
            })
            .filter(|_| name.parts.len() == 1)
            .cloned();
        let is_dual = own.is("dual")
            && matches!(
                self.dialect,
                SqlDialect::Oracle
                    | SqlDialect::Mysql
                    | SqlDialect::Snowflake
                    | SqlDialect::Generic
            );
        let (relation, place) = match cte {
            Some(cte) => (cte, None),
            None if is_dual => {
                (Relation { columns: Rc::default(), rows: self.graph.open_merge("") }, None)
            }
            None => {
                let place = self.place_of(name);
                (self.read(&place), Some(place))
            }
        };
        Binding {
            own_name: Some(own.clone()),
            place,
            ..Binding::new(None, relation.columns, relation.rows)
        }
    }

    pub fn read(&mut self, place: &Place) -> Relation {
        let rows = match place {
            Place::Table(table) => self.graph.add(Node::Table(*table)),
            Place::Temporary(name) => self.temporaries[name].relation.rows,
            Place::Sink => self.graph.open_merge(""),
        };
        Relation { columns: self.columns_of(place), rows }
    }

    pub fn columns_of(&mut self, place: &Place) -> Rc<Columns> {
        let table = match place {
            Place::Table(table) => *table,
            Place::Temporary(name) => return self.temporaries[name].relation.columns.clone(),
            Place::Sink => return Rc::default(),
        };
        if !self.tables.contains_key(&table) {
            self.set_columns(
                table,
                self.schemas.find(self.path(table), |other| self.script.shared.tables.has(other)),
            );
        }
        self.tables[&table].clone()
    }

    pub fn set_columns(&mut self, table: TableId, names: Option<&[Name]>) {
        let fields = match names {
            Some(names) => names
                .iter()
                .map(|name| Field::named(name.clone(), self.graph.column(table, name)))
                .collect(),
            None => vec![Field::rest_of_table(table)],
        };
        self.graph.spend(16 * fields.len());
        self.tables.insert(table, Columns::new(fields));
    }

    /// The names of a place's columns, if all are known.
    pub fn column_names(&mut self, place: &Place) -> Option<Vec<Name>> {
        let columns = self.columns_of(place);
        (self.graph.spend(columns.fields().len()) && columns.is_closed())
            .then(|| columns.names().cloned().collect())
    }

    /// A column that a statement writes by name, as the target spells it.
    pub fn target_column(&mut self, place: &Place, name: &Ident) -> Name {
        let columns = self.columns_of(place);
        let exact = columns
            .find(&name.name)
            .take(SCANNED_FIELDS)
            .find(|column| column.name.as_ref().is_some_and(|own| own.text() == name.name.text()));
        if let Some(column) = exact.or_else(|| columns.find(&name.name).next()) {
            self.report.references.insert(column.node);
            return column.name.clone().unwrap_or_else(|| name.name.clone());
        }
        if columns.is_closed() {
            self.report_missing(name, &columns.nodes().take(1).collect_vec());
        } else if let Place::Table(table) = place {
            self.report.references.insert(self.graph.column(*table, &name.name));
        }
        name.name.clone()
    }

    /// Writes `values` into the named columns of `place`.
    pub fn store(
        &mut self,
        place: &Place,
        values: Vec<(Name, NodeId)>,
        rows: NodeId,
        overwrites: bool,
    ) {
        let Place::Temporary(name) = place else { return self.report_write(place, &values, rows) };
        let Temporary { hides, relation: old } = &self.temporaries[name];
        let (hides, old) = (*hides, old.clone());
        if !self.graph.spend(4 * old.columns.fields().len()) {
            return;
        }
        let mut written = FxHashMap::<Name, Vec<NodeId>>::default();
        for (name, node) in &values {
            written.entry(name.clone()).or_default().push(*node);
        }
        let mut fields = old.columns.fields().to_vec();
        for field in &mut fields {
            if let Field::Column(column) = field {
                let mut inputs =
                    column.name.as_ref().and_then(|name| written.remove(name)).unwrap_or_default();
                inputs.extend((!overwrites).then_some(column.node));
                column.node = self.graph.merge("INSERT", inputs);
            }
        }
        // What remains was among the table's unknown columns.
        for (name, _) in values {
            if let Some(mut inputs) = written.remove(&name) {
                inputs.extend(
                    old.columns
                        .rests()
                        .iter()
                        .filter(|_| !overwrites)
                        .map(|rest| self.of_rest(rest, &name)),
                );
                fields.push(Field::named(name, self.graph.merge("INSERT", inputs)));
            }
        }
        let rows = if overwrites { rows } else { self.graph.merge("", vec![old.rows, rows]) };
        self.set_temporary(name.clone(), hides, Relation { columns: Columns::new(fields), rows });
    }

    pub fn set_temporary(&mut self, name: Name, hides: TableId, relation: Relation) {
        relation.columns.nodes().chain([relation.rows]).for_each(|node| self.graph.summarize(node));
        self.temporaries.insert(name, Temporary { hides, relation });
    }
}
