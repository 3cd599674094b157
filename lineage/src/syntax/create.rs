//! `CREATE TABLE` and `CREATE VIEW`. Options that say nothing of columns or lineage are skipped.

use sqlparser::tokenizer::Token;
use veinway_model::SqlDialect::*;
use veinway_model::{ObservedColumn, TableType};

use super::reader::{Parsed, Reader};
use super::tree::*;
use crate::name::Name;

const ROUTINES: &[&str] = &[
    "PROCEDURE",
    "PROC",
    "FUNCTION",
    "TRIGGER",
    "EVENT",
    "PACKAGE",
    "MACRO",
    "RULE",
    "TASK",
    "PIPE",
    "ALERT",
    "TYPE BODY",
];

/// What else can be created, and holds no lineage.
#[rustfmt::skip]
const OTHER_OBJECTS: &[&str] = &[
    "SCHEMA", "DATABASE", "CATALOG", "NAMESPACE", "SEQUENCE", "TYPE", "DOMAIN", "EXTENSION", "ROLE", "USER",
    "AGGREGATE", "OPERATOR", "STAGE", "FORMAT", "POLICY", "SERVER", "STATISTICS", "COLLATION", "CAST", "TABLESPACE",
    "WAREHOUSE", "PUBLICATION", "LANGUAGE", "SEARCH", "INTEGRATION", "TAG", "LOGIN", "KEY", "CERTIFICATE", "CREDENTIAL",
    "PARTITION", "XML", "FULLTEXT CATALOG", "DATA SOURCE", "DIRECTORY", "VOLUME", "SECRET", "SHARE", "RESOURCE", "GROUP",
    "CONTEXT", "PROFILE", "NETWORK", "COMPUTE POOL", "IMAGE REPOSITORY", "GIT REPOSITORY", "WIDGET", "DIMENSION",
    "EVENT SESSION", "AUDIT", "CONNECTION", "MATERIALIZED VIEW LOG", "DATA WRAPPER", "ASSEMBLY", "QUEUE", "SERVICE", "CONTRACT", "ENDPOINT", "ROUTE", "STREAMLIT", "APPLICATION", "LIBRARY",
];

impl Create {
    pub fn new(table: TableName, table_type: TableType) -> Self {
        Self {
            temporary: table.parts.len() == 1 && table.last().name.text().starts_with(['#', '@']),
            table,
            table_type,
            if_not_exists: false,
            or_replace: false,
            columns: Vec::new(),
            partitions: Vec::new(),
            moves_partitions: false,
            unfilled: Vec::new(),
            comment: None,
            like: None,
            query: None,
            fills: None,
        }
    }

    /// Makes a recursive view's query the CTE that it stands for.
    fn read_itself(&mut self) {
        let name = self.table.last().clone();
        let column =
            |column: &ObservedColumn| Ident { name: Name::new(&column.name), ..name.clone() };
        let alias =
            Alias { columns: self.columns.iter().map(column).collect(), name: name.clone() };
        let itself = Query::of_table(TableName { id: self.table.id, parts: vec![name] });
        self.query = self.query.take().map(|query| Query {
            ctes: vec![Cte::Query(alias, query)],
            recursive: true,
            ..itself
        });
    }
}

impl Reader<'_, '_> {
    /// Reads from the verb: `CREATE`, `REPLACE`, `CACHE`, or the `ALTER` of `ALTER VIEW … AS`.
    pub fn create(&mut self) -> Parsed<Option<StatementKind>> {
        let (mut temporary, mut or_replace) = (self.at("CACHE"), !self.at("CREATE"));
        let (start, mut table_type, mut recursive) = (self.index(), TableType::Managed, false);
        self.skip(1);
        while !self.at_any(&["TABLE", "VIEW"]) || self.at("TABLE FUNCTION") {
            if self.at_any(ROUTINES) && !self.at_any(&["EVENT SESSION", "EVENT TABLE"]) {
                self.note_routine(start);
                return self.routine(Some(start));
            } else if self.at("FLOW") {
                return self.flow().map(Some);
            } else if self.at_any(&["STREAM", "SYNONYM"]) && !self.ahead_is(1, "TABLE") {
                return self.stand_in().map(Some);
            } else if self.eat("DEFINER") {
                self.skip_until(|reader| {
                    reader.at_any(ROUTINES) || reader.at_any(&["VIEW", "SQL SECURITY"])
                })?;
                continue;
            } else if self.at("INDEX") {
                return self.skip_index(start).map(|()| None);
            } else if self.at_any(OTHER_OBJECTS) {
                return self.skip_new_object(start).map(|()| None);
            } else if self.at_end() || self.at_any(&["AS", "ON", "FOR"]) {
                return self.unsupported("this kind of CREATE").map(|()| None);
            }
            temporary |= self.at_any(&["TEMP", "TEMPORARY", "VOLATILE"]);
            recursive |= self.at("RECURSIVE");
            or_replace |= self.at_any(&["REPLACE", "ALTER", "REFRESH"]);
            if self.at_any(&["EXTERNAL", "FOREIGN"]) {
                table_type = TableType::External;
            } else if self.at_any(&["MATERIALIZED", "DYNAMIC"]) {
                table_type = TableType::MaterializedView;
            }
            self.skip_item()?;
        }
        if self.at("VIEW") && table_type != TableType::MaterializedView {
            table_type = TableType::View;
        }
        self.skip(1);
        let if_not_exists = self.eat("IF NOT EXISTS");
        let mut create =
            Create { if_not_exists, or_replace, ..Create::new(self.table_name()?, table_type) };
        self.definition(&mut create)?;
        if recursive {
            create.read_itself();
        }
        // A Flink table is a connection to outside data, however briefly it is declared.
        let is_connection = self.dialect() == Flink && create.query.is_none();
        create.temporary |= temporary && !is_connection;
        Ok(Some(StatementKind::Create(Box::new(create))))
    }

    pub fn definition(&mut self, create: &mut Create) -> Parsed<()> {
        // Only the first group can be the columns, and only while no option has claimed it.
        let mut expects_columns = true;
        let mut is_hive_table = matches!(self.dialect(), Hive | Spark | Generic);
        while self.at_definition_query() || !self.at_next_statement() {
            let follows_word =
                self.index() > 0 && matches!(self.parser.get_current_token().token, Token::Word(_));
            if self.at_definition_query() {
                self.eat("AS");
                self.skip_locking()?;
                create.query = Some(self.query()?);
                create.moves_partitions = is_hive_table;
                return self.after_definition_query();
            } else if self.at_token(Token::LParen)
                && (expects_columns
                    || self.dialect() == Teradata && create.columns.is_empty() && follows_word)
            {
                let elements = self.table_elements()?;
                (create.columns, create.like) = (elements.columns, elements.like);
                create.unfilled = elements.unfilled;
            } else if self.eat("ON CLUSTER") {
                self.skip_item()?;
                continue;
            } else if self.eat("COPY GRANTS") {
                continue;
            } else if self.dialect() == Clickhouse && expects_columns && self.eat("TO") {
                create.fills = Some(self.table_name()?);
                continue;
            } else if self.eat_any(&["LIKE", "PARTITION OF"]) {
                create.like = Some(self.table_name()?);
            } else if self.eat("INHERITS") {
                create.like =
                    self.parenthesized(|reader| reader.list(Self::table_name))?.into_iter().next();
            } else if self.eat("CLONE") || self.dialect() == Bigquery && self.eat("COPY") {
                let original = self.table_name()?;
                create.query = Some(Query::of_table(original.clone()));
                create.like = Some(original);
                self.skip_table_options()?;
            } else if self.at_any(&["USING", "STORED BY"]) {
                // The table formats keep partition columns where they are declared.
                self.skip(1 + usize::from(self.at("STORED")));
                let format =
                    self.name_text().map_or(String::new(), |(name, _)| name.to_lowercase());
                is_hive_table = matches!(self.dialect(), Hive | Spark | Databricks | Generic)
                    && !["delta", "iceberg", "paimon"].iter().any(|kept| format.contains(kept));
            } else if self.at("AS")
                && self.look_ahead(|reader| reader.expect("AS").map(|()| reader.at_fragment()))
            {
                self.skip(1);
                self.skip_fragment();
                return Ok(());
            } else if self.at("AS")
                && matches!(self.dialect(), Clickhouse | Teradata)
                && *self.peek(2) != Token::LParen
            {
                self.skip(1);
                let original = self.table_name()?;
                create.query = self.at("WITH DATA").then(|| Query::of_table(original.clone()));
                create.like = Some(original);
            } else if self.at_call("PARTITIONED BY") {
                self.skip(2);
                create.partitions = self
                    .parenthesized(|reader| reader.list(Self::partition_column))?
                    .into_iter()
                    .flatten()
                    .collect();
            } else if let Some(comment) = self.comment()? {
                create.comment = Some(comment);
            } else if self.dialect() == Tsql
                && self.eat_any(&["AS NODE", "AS EDGE", "AS FILETABLE"])
            {
                // Kinds of table that have columns of their own besides.
            } else if self.at_any(&["STORED AS", "NULL DEFINED AS", "STORE AS"]) {
                self.skip_until(|reader| reader.at("AS"))?;
                self.skip(1);
            } else if self.at("AS") {
                self.skip(1);
                return self.expected("a query");
            } else {
                self.skip_item()?;
            }
            expects_columns = false;
        }
        create.moves_partitions = is_hive_table;
        let is_view = matches!(create.table_type, TableType::View | TableType::MaterializedView);
        if is_view && create.query.is_none() && !matches!(self.dialect(), Spark | Databricks) {
            return self.expected("AS and a query");
        }
        Ok(())
    }

    fn at_definition_query(&self) -> bool {
        self.at("AS") && self.at_query_in_parentheses(1)
            || self.at_any(&["AS LOCKING", "AS LOCK"])
            || self.dialect() != Tsql && (self.at("SELECT") || self.at_cte())
            || self.at_token(Token::LParen)
                && self.at_query_in_parentheses(0)
                && !self.ahead_is(1, "FROM")
    }

    fn after_definition_query(&mut self) -> Parsed<()> {
        const TRAILERS: &[&str] = &[
            "WITH",
            "DISTRIBUTED",
            "ON COMMIT",
            "PRIMARY INDEX",
            "UNIQUE PRIMARY",
            "NO PRIMARY",
            "COMMENT",
        ];
        if self.at_any(TRAILERS) && (self.dialect() != Tsql || self.at("WITH CHECK")) {
            self.skip_statement()?;
        }
        Ok(())
    }

    /// Nothing for a transform such as `days(ts)`.
    fn partition_column(&mut self) -> Parsed<Option<ObservedColumn>> {
        if *self.peek(1) == Token::LParen {
            return self.skip_list_item().map(|()| None);
        }
        Ok(Some(ObservedColumn { is_partition_key: true, ..self.column_definition()? }))
    }
}
