//! The rows that a rule looks at, and the SQL that asks about them.

use itertools::Itertools;

use crate::{
    Column, Invalid, Table,
    dialect::Dialect,
    input::ensure,
    plan::{Aggregate, Probe},
    types::Kind,
    user_sql,
};

pub(crate) struct Target<'a> {
    pub table: &'a Table,
    pub dialect: Dialect,
    /// The table's name, quoted.
    pub name: String,
    filter: Option<String>,
    column: Option<&'a str>,
    /// The fields that a fault in the column or the filter is reported on.
    fields: Fields,
}

#[derive(Clone, Copy)]
pub(crate) struct Fields {
    pub column: &'static str,
    pub filter: &'static str,
}

impl<'a> Target<'a> {
    pub fn new(
        table: &'a Table,
        column: Option<&'a str>,
        filter: Option<&str>,
        fields: Fields,
    ) -> Result<Self, Invalid> {
        let filter = filter.map(|text| user_sql::condition(table, text)).transpose();
        let filter = filter.map_err(|message| Invalid::new(fields.filter, message))?;
        let dialect = Dialect(table.engine);
        Ok(Self { table, dialect, name: dialect.table(&table.path), filter, column, fields })
    }

    pub fn column(&self) -> Result<&'a Column, Invalid> {
        let missing = || Invalid::new(self.fields.column, "this check needs a column");
        find(self.table, self.column.ok_or_else(missing)?, self.fields.column)
    }

    /// The column, if its type is one of `kinds` or unknown.
    pub fn column_of(&self, kinds: &[Kind], wanted: &str) -> Result<&'a Column, Invalid> {
        let column = self.column()?;
        let kind = self.dialect.kind(column);
        let spelled = column.data_type.as_deref().unwrap_or_default();
        let message = format!("this check needs {wanted}, but {} is {spelled}", column.name);
        ensure(kind == Kind::Unknown || kinds.contains(&kind), self.fields.column, &message)?;
        Ok(column)
    }

    /// The column, quoted.
    pub fn value(&self) -> Result<String, Invalid> {
        Ok(self.dialect.name(&self.column()?.name))
    }

    pub fn number(&self) -> Result<String, Invalid> {
        Ok(self.dialect.number(self.column_of(&[Kind::Number], "numbers")?))
    }

    /// A column of this table or another, in a form that can be grouped and compared.
    pub fn comparable(&self, column: &Column, field: &str) -> Result<String, Invalid> {
        self.dialect.comparable(column).ok_or_else(|| unfit(column, field, "compare"))
    }

    pub fn comparable_value(&self) -> Result<String, Invalid> {
        self.comparable(self.column()?, self.fields.column)
    }

    /// The column, if its values can be read as text.
    pub fn text_column(&self) -> Result<&'a Column, Invalid> {
        let column = self.column()?;
        match self.dialect.has_text(column) {
            true => Ok(column),
            false => Err(unfit(column, self.fields.column, "read as text")),
        }
    }

    /// The value in the chosen rows, and NULL in the rest.
    pub fn chosen(&self, value: &str) -> String {
        match &self.filter {
            Some(filter) => format!("CASE WHEN {filter} THEN {value} END"),
            None => value.into(),
        }
    }

    /// An aggregate whose argument has been through [`Self::chosen`].
    pub fn aggregate(&self, expression: String) -> Probe {
        let (table, filter) = (self.name.clone(), self.filter.clone());
        Probe::Aggregate(Aggregate { source: self.table.source, table, filter, expression })
    }

    pub fn count(&self, value: &str) -> Probe {
        self.aggregate(format!("count({})", self.chosen(value)))
    }

    pub fn count_rows(&self) -> Probe {
        self.count(if self.filter.is_some() { "1" } else { "*" })
    }

    pub fn count_where(&self, condition: &str) -> Probe {
        self.count(&format!("CASE WHEN {condition} THEN 1 END"))
    }

    pub fn query(&self, sql: String) -> Probe {
        Probe::Query { source: self.table.source, sql }
    }

    /// A query over those of the chosen rows that meet a condition.
    pub fn select(&self, outputs: &str, condition: Option<&str>) -> String {
        let conditions = self.filter.as_deref().into_iter().chain(condition).join(" AND ");
        let keyword = if conditions.is_empty() { "" } else { " WHERE " };
        format!("SELECT {outputs} FROM {}{keyword}{conditions}", self.name)
    }
}

fn unfit(column: &Column, field: &str, verb: &str) -> Invalid {
    let spelled = column.data_type.as_deref().unwrap_or_default();
    Invalid::new(field, format!("{} is {spelled}, which the source can't {verb}", column.name))
}

fn find<'a>(table: &'a Table, name: &str, field: &str) -> Result<&'a Column, Invalid> {
    let missing = || Invalid::new(field, format!("{} has no column `{name}`", table.path));
    table.column(name).ok_or_else(missing)
}

/// The columns of a key: at least one, and none twice.
pub(crate) fn key<'a>(
    table: &'a Table,
    names: &[String],
    field: &str,
) -> Result<Vec<&'a Column>, Invalid> {
    ensure(!names.is_empty(), field, "name at least one column")?;
    let columns: Vec<_> = names.iter().map(|name| find(table, name, field)).try_collect()?;
    let all_differ = columns.iter().map(|column| &column.name).all_unique();
    ensure(all_differ, field, "a column is named twice")?;
    Ok(columns)
}
