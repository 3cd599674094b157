//! What a script is recorded with: its variables, whether it is a shell script, and its collection.

use sea_orm_migration::{prelude::*, sea_orm::DbBackend};

#[derive(DeriveMigrationName)]
pub struct Migration;

#[async_trait::async_trait]
impl MigrationTrait for Migration {
    async fn up(&self, m: &SchemaManager) -> Result<(), DbErr> {
        let text = |name| match m.get_database_backend() {
            DbBackend::MySql => ColumnDef::new(name).custom("longtext").take(),
            _ => ColumnDef::new(name).text().take(),
        };
        let is_shell = ColumnDef::new("is_shell").boolean().not_null().default(false).take();
        for column in [text("variables"), is_shell, text("collection")] {
            // MySQL keeps a column that was added before a migration was cut short.
            if !m.has_column("script", column.get_column_name()).await? {
                m.alter_table(Table::alter().table("script").add_column(column).take()).await?;
            }
        }
        Ok(())
    }
}
