//! Column types that mean the same on SQLite, Postgres and MySQL.

use sea_orm_migration::{prelude::*, sea_orm::DbBackend};

/// One table under construction.
pub struct NewTable<'a, 'c> {
    manager: &'a SchemaManager<'c>,
    name: &'static str,
    table: TableCreateStatement,
    indexes: Vec<IndexCreateStatement>,
}

#[derive(Clone, Copy)]
pub enum Type {
    /// Also ids, which are made in Rust, and instants, as microseconds: MySQL's `timestamp` drops
    /// fractions and ends in 2038.
    Long,
    Int,
    Bool,
    /// A short ASCII word, such as an enum's value.
    Word,
    /// Text or JSON of any length. It is never compared in SQL.
    Text,
    /// Text that is compared or sorted, as bytes: collations merge case, accents and emoji.
    Key,
}

impl<'a, 'c> NewTable<'a, 'c> {
    pub fn new(manager: &'a SchemaManager<'c>, name: &'static str) -> Self {
        let mut table = Table::create();
        // MySQL can't roll DDL back, so a migration that was cut short must be able to run again.
        table.table(name).if_not_exists();
        if manager.get_database_backend() == DbBackend::MySql {
            table.character_set("utf8mb4");
        }
        Self { manager, name, table, indexes: Vec::new() }
    }

    /// A table whose rows each belong to a tenant.
    pub fn tenanted(manager: &'a SchemaManager<'c>, name: &'static str) -> Self {
        Self::new(manager, name).required(Type::Long, &["tenant_id"])
    }

    /// Adds the primary key `id`.
    pub fn with_id(self) -> Self {
        self.required(Type::Long, &["id"]).primary_key(&["id"])
    }

    pub fn required(self, of: Type, names: &[&'static str]) -> Self {
        self.columns(of, names, true)
    }

    pub fn optional(self, of: Type, names: &[&'static str]) -> Self {
        self.columns(of, names, false)
    }

    fn columns(mut self, of: Type, names: &[&'static str], required: bool) -> Self {
        let backend = self.manager.get_database_backend();
        for name in names {
            let mut column = ColumnDef::new(*name);
            match (of, backend) {
                // Only this spelling makes a primary key SQLite's row id.
                (Type::Long, DbBackend::Sqlite) | (Type::Int, _) => column.integer(),
                (Type::Long, _) => column.big_integer(),
                (Type::Bool, _) => column.boolean(),
                (Type::Word, _) => column.string_len(64),
                (Type::Text, DbBackend::MySql) => column.custom("longtext"),
                (Type::Text, _) => column.text(),
                (Type::Key, _) => column.var_binary(1024),
            };
            if required {
                column.not_null();
            }
            self.table.col(column);
        }
        self
    }

    pub fn primary_key(mut self, columns: &[&'static str]) -> Self {
        self.table.primary_key(&mut index_on(columns));
        self
    }

    /// Makes `column` refer to the `id` of `table`, and its row go when that one does.
    pub fn belongs_to(mut self, column: &'static str, table: &'static str) -> Self {
        let mut key = ForeignKey::create();
        key.from(self.name, column).to(table, "id").on_delete(ForeignKeyAction::Cascade);
        self.table.foreign_key(&mut key);
        self
    }

    pub fn index(mut self, columns: &[&'static str]) -> Self {
        let mut index = index_on(columns);
        index.table(self.name).name(format!("{}_by_{}", self.name, columns.join("_")));
        self.indexes.push(index);
        self
    }

    pub fn unique(self, columns: &[&'static str]) -> Self {
        self.index(columns).amend_index(IndexCreateStatement::unique)
    }

    /// Lets the last index answer conditions on these columns too, with no look at the rows.
    pub fn covering(self, columns: &[&'static str]) -> Self {
        self.amend_index(|index| columns.iter().fold(index, |index, column| index.col(*column)))
    }

    /// Leaves the rows in which `column` is null out of the last index, where the database can.
    pub fn where_present(self, column: &'static str) -> Self {
        if self.manager.get_database_backend() == DbBackend::MySql {
            return self;
        }
        self.amend_index(|index| index.and_where(Expr::col(column).is_not_null()))
    }

    fn amend_index(
        mut self,
        amend: impl FnOnce(&mut IndexCreateStatement) -> &mut IndexCreateStatement,
    ) -> Self {
        self.indexes.last_mut().map(amend);
        self
    }

    pub async fn create(mut self) -> Result<(), DbErr> {
        if self.manager.get_database_backend() == DbBackend::MySql {
            // Declared with the table, they are made with it or not at all.
            for mut index in self.indexes.drain(..) {
                self.table.index(&mut index);
            }
        }
        self.manager.create_table(self.table).await?;
        for index in self.indexes {
            self.manager.create_index(index).await?;
        }
        Ok(())
    }
}

fn index_on(columns: &[&'static str]) -> IndexCreateStatement {
    let mut index = Index::create();
    for column in columns {
        index.col(*column);
    }
    index
}
