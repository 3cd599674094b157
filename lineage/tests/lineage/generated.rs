//! Random queries whose lineage is known, because it is worked out as each is put together.

use std::collections::BTreeSet;

use itertools::Itertools;
use proptest::prelude::RngExt;
use proptest::test_runner::TestRng;
use veinway_lineage::{Schemas, Script, Sink};
use veinway_model::ColumnUse;

use crate::fixture::{add_tables, all_dialects};
use crate::fuzz::{pick, seeded};

/// Tables, aliases and columns draw on few names, so that they often hide each other.
const TABLES: [(&str, [&str; 3]); 3] =
    [("s", ["a", "b", "c"]), ("u", ["a", "d", "e"]), ("v", ["e", "b", "f"])];
const NAMES: [&str; 6] = ["a", "b", "c", "d", "e", "f"];

type Sources = BTreeSet<String>;

#[derive(Clone, Default)]
struct Relation {
    sql: String,
    columns: Vec<(&'static str, Sources)>,
    /// The source columns that decide its rows, each with its use.
    uses: BTreeSet<(ColumnUse, String)>,
}

impl Relation {
    fn decide(&mut self, usage: ColumnUse, sources: &Sources) {
        self.uses.extend(sources.iter().map(|source| (usage, source.clone())));
    }
}

/// Each way to write a column that is in scope.
type Scope = Vec<(String, Sources)>;

struct Generator {
    random: TestRng,
    ctes: Vec<(&'static str, Relation)>,
    aliases: usize,
}

impl Generator {
    fn chance(&mut self, percent: u32) -> bool {
        self.random.random_ratio(percent, 100)
    }

    fn query(&mut self, depth: usize, width: usize, outer: &Scope) -> Relation {
        let (outer_ctes, mut with) = (self.ctes.len(), Vec::new());
        for name in ["s", "k"] {
            if depth > 0 && self.chance(20) {
                // A lone SELECT, since some dialects would take a union that names the CTE as recursive.
                let cte = self.select(depth - 1, 3, &Scope::new());
                with.push(format!("{name} AS ({})", cte.sql));
                self.ctes.push((name, cte));
            }
        }
        let mut result = self.select(depth, width, outer);
        if depth > 0 && self.chance(25) {
            let operator = *pick(&mut self.random, &["UNION ALL", "UNION", "INTERSECT", "EXCEPT"]);
            let right = self.select(depth - 1, width, outer);
            result.sql = format!("{} {operator} {}", result.sql, right.sql);
            result.uses.extend(right.uses);
            for (index, (_, sources)) in right.columns.iter().enumerate() {
                match operator {
                    "EXCEPT" => result.decide(ColumnUse::Filter, sources),
                    _ => result.columns[index].1.extend(sources.clone()),
                }
            }
        }
        if !with.is_empty() {
            result.sql = format!("WITH {} {}", with.join(", "), result.sql);
        }
        self.ctes.truncate(outer_ctes);
        result
    }

    fn table(&mut self, depth: usize) -> Relation {
        if depth > 0 && self.chance(35) {
            let inner = self.query(depth - 1, 3, &Scope::new());
            return Relation { sql: format!("({})", inner.sql), ..inner };
        }
        let (name, columns) = *pick(&mut self.random, &TABLES);
        let wanted = if self.chance(50) { "k" } else { name };
        let cte = [wanted, name]
            .into_iter()
            .find_map(|wanted| self.ctes.iter().rfind(|(own, _)| *own == wanted));
        match cte {
            Some((name, cte)) => Relation { sql: name.to_string(), ..cte.clone() },
            None => {
                let columns =
                    columns.map(|column| (column, Sources::from([format!("{name}.{column}")])));
                Relation { sql: name.to_owned(), columns: columns.to_vec(), ..Relation::default() }
            }
        }
    }

    /// A `FROM` clause whose columns are those of `*`, and the qualified names that it adds to `scope`.
    fn from(&mut self, depth: usize, scope: &mut Scope) -> Relation {
        let mut from = Relation::default();
        for index in 0..self.random.random_range(1..4) {
            let mut table = self.table(depth);
            self.aliases += 1;
            let alias = format!("r{}", self.aliases);
            scope.extend(
                table
                    .columns
                    .iter()
                    .map(|(name, sources)| (format!("{alias}.{name}"), sources.clone())),
            );
            from.uses.append(&mut table.uses);
            let kind = *pick(&mut self.random, &["INNER", "LEFT", "RIGHT", "FULL"]);
            let on_left =
                |name| from.columns.iter().positions(|(own, _)| *own == name).exactly_one().ok();
            let shared = table
                .columns
                .iter()
                .enumerate()
                .find_map(|(right, (name, _))| Some((on_left(*name)?, right)));
            let join = match shared {
                _ if index == 0 => format!("{} {alias}", table.sql),
                Some((left, right)) if self.chance(40) => {
                    let ((name, left), (_, right)) =
                        (from.columns.remove(left), table.columns.remove(right));
                    from.decide(ColumnUse::Join, &(&left | &right));
                    let merged = match kind {
                        "FULL" => &left | &right,
                        "RIGHT" => right,
                        _ => left,
                    };
                    from.columns.insert(0, (name, merged));
                    format!(" {kind} JOIN {} {alias} USING ({name})", table.sql)
                }
                _ => {
                    let condition = self.clause(ColumnUse::Join, 0, scope, &mut from);
                    format!(" {kind} JOIN {} {alias} ON {condition} > 0", table.sql)
                }
            };
            from.sql += &join;
            from.columns.append(&mut table.columns);
        }
        from
    }

    fn select(&mut self, depth: usize, width: usize, outer: &Scope) -> Relation {
        let mut scope = outer.iter().filter(|(name, _)| name.contains('.')).cloned().collect_vec();
        let mut result = self.from(depth, &mut scope);
        let starred = std::mem::take(&mut result.columns);
        let first = self.random.random_range(0..NAMES.len());
        let names = (first..first + width).map(|index| NAMES[index % NAMES.len()]).collect_vec();
        // Whether an alias hides a column depends on the dialect, so such a column is always qualified.
        let is_bare = |name| {
            !names.contains(name) && starred.iter().filter(|(own, _)| own == name).count() == 1
        };
        scope.extend(
            starred
                .iter()
                .filter(|(name, _)| is_bare(name))
                .map(|(name, sources)| (name.to_string(), sources.clone())),
        );
        let mut items = Vec::new();
        if starred.len() == width && self.chance(40) {
            items.push("*".to_owned());
            result.columns = starred;
        }
        for name in names.into_iter().skip(result.columns.len()) {
            let (sql, sources) = self.expression(depth + 1, &scope, &mut result);
            items.push(format!("{sql} AS {name}"));
            result.columns.push((name, sources));
        }
        result.sql = format!("SELECT {} FROM {}", items.join(", "), result.sql);
        for (usage, clause, suffix) in
            [(ColumnUse::Filter, "WHERE", " > 0"), (ColumnUse::Group, "GROUP BY", " + 0")]
        {
            if self.chance(30) {
                let expression = self.clause(usage, depth, &scope, &mut result);
                result.sql += &format!(" {clause} {expression}{suffix}");
            }
        }
        result
    }

    fn clause(
        &mut self,
        usage: ColumnUse,
        depth: usize,
        scope: &Scope,
        owner: &mut Relation,
    ) -> String {
        let (sql, sources) = self.expression(depth, scope, owner);
        owner.decide(usage, &sources);
        sql
    }

    fn expression(
        &mut self,
        depth: usize,
        scope: &Scope,
        owner: &mut Relation,
    ) -> (String, Sources) {
        const SHAPES: &[&str] = &[
            "(? + ?)",
            "coalesce(?, ?)",
            "CAST(? AS DECIMAL(9, 2))",
            "CASE WHEN ? BETWEEN 1 AND ? THEN ? END",
            "sum(?) OVER (PARTITION BY ? ORDER BY ? DESC)",
            "(? NOT IN (1, ?))",
        ];
        if depth == 0 || self.chance(45) {
            return if self.chance(10) {
                ("'k'".to_owned(), Sources::new())
            } else {
                pick(&mut self.random, scope).clone()
            };
        }
        if depth > 1 && self.chance(15) {
            let mut inner = self.query(depth - 2, 1, scope);
            owner.uses.append(&mut inner.uses);
            return (format!("({})", inner.sql), inner.columns.remove(0).1);
        }
        let mut parts = pick(&mut self.random, SHAPES).split('?');
        let (mut sql, mut sources) = (parts.next().unwrap().to_owned(), Sources::new());
        for part in parts {
            let (operand, mut more) = self.expression(depth - 1, scope, owner);
            sql.extend([&operand, part]);
            sources.append(&mut more);
        }
        (sql, sources)
    }
}

#[test]
fn random_queries_have_the_lineage_they_were_built_with() {
    let mut schemas = Schemas::default();
    TABLES.iter().for_each(|(name, columns)| {
        add_tables(&mut schemas, &format!("{name}({})", columns.join(" ")))
    });
    let mut generator = Generator { random: seeded(), ctes: Vec::new(), aliases: 0 };
    for dialect in all_dialects().into_iter().cycle().take(1000) {
        let query = generator.query(3, 3, &Scope::new());
        let direct = query.columns.iter().flat_map(|(name, sources)| {
            sources.iter().map(|source| (ColumnUse::Direct, source.clone(), name.to_string()))
        });
        let expected: BTreeSet<_> = direct
            .chain(query.uses.iter().map(|(usage, source)| (*usage, source.clone(), String::new())))
            .collect();

        let analysis = Script::parse(&query.sql, dialect, None)
            .unwrap()
            .analyze(&schemas, Some(&Sink::default()));
        let found = analysis.column_edges.into_iter().map(|edge| {
            let source = format!("{}.{}", edge.from_table, edge.from_column);
            (edge.usage, source.to_lowercase(), edge.to_column.unwrap_or_default().to_lowercase())
        });
        assert_eq!(analysis.diagnostics, [], "{dialect}: {}", query.sql);
        assert_eq!(found.collect::<BTreeSet<_>>(), expected, "{dialect}: {}", query.sql);
    }
}
