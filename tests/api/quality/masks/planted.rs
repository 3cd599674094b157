//! Random work on a source in which one column holds a secret. Jobs really copy it about, and are
//! told to the catalog in each way that there is.

use std::fmt::Write;

use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};
use serde_json::{Value, json};
use veinway_tests::{Engine, eventually, on_each_engine};

use super::{SAMPLE, SECRET, Shop, assert_hidden, custom, event, failing_on, temporary};
use crate::{
    quality::{CREATE_RULE, notifications::webhook, run},
    setup,
};

on_each_engine!(a_planted_secret_never_shows);

const HARMLESS: &str = "550011";
const TABLES: usize = 5;

#[derive(Clone)]
struct Relation {
    name: String,
    /// Besides `id`.
    columns: Vec<String>,
}

struct World {
    shop: Shop,
    random: StdRng,
    /// The tables, and then the views.
    relations: Vec<Relation>,
    rules: Vec<Value>,
    names: usize,
    /// Whether the source has changed since the last crawl.
    is_ahead: bool,
    /// What was done, for the report of a failure.
    story: String,
    /// Every reply that could hold a value.
    replies: String,
}

impl World {
    async fn new(source: Engine, seed: u64) -> Self {
        let relation = |table| Relation {
            name: format!("t{table}"),
            columns: ["a", "b", "c"].map(|column| format!("{column}{table}")).into(),
        };
        let (relations, mut sql): (Vec<_>, _) =
            ((0..TABLES).map(relation).collect(), String::new());
        for (index, Relation { name, columns }) in relations.iter().enumerate() {
            let (columns, first) =
                (columns.join(" bigint, "), if index == 0 { SECRET } else { "1" });
            _ = write!(sql, "CREATE TABLE {name} (id integer, {columns} bigint);");
            _ = write!(sql, "INSERT INTO {name} VALUES (1, {first}, {HARMLESS}, 2);");
        }
        let setup =
            setup().with(&["--notify-after", "0s"]).env("VEINWAY_LOG", "info,veinway=trace");
        Self {
            shop: Shop::on(setup, source, &sql).await,
            random: StdRng::seed_from_u64(seed),
            relations,
            rules: Vec::new(),
            names: 0,
            is_ahead: false,
            story: format!("seed {seed}\n"),
            replies: String::new(),
        }
    }

    fn new_name(&mut self, start: &str) -> String {
        self.names += 1;
        format!("{start}_{}", self.names)
    }

    /// A relation's index and name, and one of its columns. The secret's table comes up most.
    fn pick(&mut self, among: usize) -> (usize, String, String) {
        let index =
            if self.random.random_bool(0.3) { 0 } else { self.random.random_range(0..among) };
        let Relation { name, columns } = &self.relations[index];
        (index, name.clone(), columns.choose(&mut self.random).unwrap().clone())
    }

    /// False if the engine refuses, as for a column that a view needs.
    async fn execute(&mut self, sql: &str) -> bool {
        let is_done = self.shop.source.try_run(sql).await.is_ok();
        _ = writeln!(self.story, "{sql}: {is_done}");
        is_done
    }

    async fn crawl(&mut self) {
        if std::mem::take(&mut self.is_ahead) {
            self.story += "crawl\n";
            self.replies += &self.shop.crawl("shop").await.to_string();
        }
    }

    async fn alter(&mut self, sql: String) -> bool {
        self.crawl().await;
        self.is_ahead = self.execute(&sql).await;
        self.is_ahead
    }

    async fn copy(&mut self) {
        self.crawl().await;
        let (_, from, input) = self.pick(self.relations.len());
        let Relation { name: to, columns } =
            self.relations[1..TABLES].choose(&mut self.random).unwrap().clone();
        let output = columns.choose(&mut self.random).unwrap();
        let sql = format!("INSERT INTO {to} (id, {output}) SELECT 1, max({input}) FROM {from}");
        if from == to || !self.execute(&sql).await {
            return;
        }
        // Few names, so that a job is often told again with other work.
        let (job, way) =
            (format!("job{}", self.random.random_range(0..2)), self.random.random_range(0..7));
        _ = writeln!(self.story, "told as {job} in way {way}");
        let (from, to) = (self.shop.dataset(&from).await, self.shop.dataset(&to).await);
        let between = temporary(&self.new_name("tmp"));
        let events = match way {
            0..3 => return self.shop.job(&format!("sql {job}"), &sql).await,
            3 => vec![event(&job, &from, &to, &[(&input, output)])],
            4 => {
                let mut failed = event(&job, &from, &to, &[(&input, output)]);
                failed["eventType"] = "FAIL".into();
                let words = format!("cannot cast {}", if input == "a0" { SECRET } else { "2" });
                failed["run"]["facets"]["errorMessage"]["message"] = words.into();
                vec![failed]
            }
            5 if self.random.random_bool(0.3) => vec![event(&job, &from, &to, &[])],
            _ => vec![
                event(&format!("{job} out"), &from, &between, &[(&input, "x")]),
                event(&format!("{job} in"), &between, &to, &[("x", output)]),
            ],
        };
        self.shop.report(&events).await;
    }

    async fn add_view(&mut self) {
        let (_, from, input) = self.pick(self.relations.len());
        let (name, column) = (self.new_name("view"), self.new_name("shown"));
        let failing = failing_on(self.shop.source.engine, &input);
        let query = match self.random.random_range(0..4) {
            0 => format!("SELECT id, 1 AS {column} FROM {from} WHERE {failing} IS NULL"),
            1 => format!(
                "SELECT id, abs(x) AS {column} FROM (SELECT id, {input} AS x FROM {from}) s"
            ),
            _ => format!("SELECT id, {input} AS {column} FROM {from}"),
        };
        if self.alter(format!("CREATE VIEW {name} AS {query}")).await {
            self.relations.push(Relation { name, columns: vec![column] });
        }
    }

    async fn rename_or_drop(&mut self) {
        let ((index, table, column), new) = (self.pick(TABLES), self.new_name("renamed"));
        let mut relation = self.relations[index].clone();
        relation.columns.retain(|other| *other != column);
        let change = match self.random.random_range(0..5) {
            0 => {
                relation = Relation { name: new.clone(), ..self.relations[index].clone() };
                format!("RENAME TO {new}")
            }
            1 if !relation.columns.is_empty() => format!("DROP COLUMN {column}"),
            _ => {
                relation.columns.push(new.clone());
                format!("RENAME COLUMN {column} TO {new}")
            }
        };
        if self.alter(format!("ALTER TABLE {table} {change}")).await {
            self.relations[index] = relation;
        }
    }

    async fn add_rule(&mut self) {
        self.crawl().await;
        let (_, table, column) = self.pick(self.relations.len());
        let (_, other, other_column) = self.pick(TABLES);
        let find = "query($name: String!) { table(name: $name) { id } }";
        let id = async |name| self.shop.ask(find, json!({ "name": name })).await["id"].take();
        let (table_id, other_id) = (id(&table).await, id(&other).await);
        let verdict = format!("SELECT max({other_column}) AS result, 'F' AS is_pass FROM {other}");
        let checks = [
            json!({ "range": { "max": 0 } }),
            json!({ "range": { "max": 0 } }),
            json!({ "singleValue": { "measure": "MAX", "bounds": { "max": 0 } } }),
            json!({ "compare": { "measure": "MAX", "otherTableId": other_id, "otherColumn": other_column } }),
            custom(&format!("SELECT * FROM {other}"), "FAILING_ROWS"),
            custom(&format!("SELECT {other_column} AS id FROM {other}"), "FAILING_ROWS"),
            custom(&verdict, "VERDICT"),
        ];
        let (name, check) = (self.new_name("rule"), checks.choose(&mut self.random).unwrap());
        let input = json!({ "name": name, "tableId": table_id, "column": column, "check": check });
        _ = writeln!(self.story, "rule on {table}: {input}");
        let reply = self.shop.send(CREATE_RULE, json!({ "input": input })).await;
        self.rules.extend(reply.pointer("/data/createQualityRule/id").cloned());
    }

    async fn look(&mut self) {
        self.story += "look\n";
        self.replies += &run(&self.shop).await.to_string();
        for id in &self.rules {
            self.replies +=
                &self.shop.send(SAMPLE, json!({ "id": id, "first": 100 })).await.to_string();
        }
    }

    async fn step(&mut self, may_rename: bool) {
        match self.random.random_range(0..12) {
            0..4 => self.copy().await,
            4 => self.add_view().await,
            5..7 if may_rename => self.rename_or_drop().await,
            7 | 8 => self.look().await,
            _ => self.add_rule().await,
        }
    }

    #[track_caller]
    fn assert_hidden(&self, text: &str) {
        if text.contains(SECRET) {
            eprintln!("{}", self.story);
        }
        assert_hidden(text);
    }
}

async fn a_planted_secret_never_shows(source: Engine) {
    let seeds = std::env::var("VEINWAY_TEST_SEEDS").map_or(2, |count| count.parse().unwrap());
    let (mut showed_harmless, mut had_spread) = (false, false);
    for seed in 0..seeds {
        let mut world = World::new(source, seed).await;
        // What was seen before the tag can't be taken back, but none of it may stay in the catalog.
        for _ in 0..seed % 2 * 18 {
            world.step(false).await;
        }
        let tag = world.shop.mask("t0.a0").await;
        world.replies.clear();
        let mut receiver = webhook(&world.shop, 0, json!({ "wantsDigest": true })).await;
        for _ in 0..45 {
            world.step(true).await;
            world.assert_hidden(&world.replies);
        }
        world.crawl().await;
        for Relation { name, .. } in &world.relations[..TABLES] {
            let check = json!({ "range": { "max": 0 } });
            world.rules.push(world.shop.rule("last", &format!("{name}/id"), check).await);
        }
        world.look().await;
        world.shop.get("mutation { sendDigest(wait: true) { id } }").await;
        eventually("the digest comes", async || {
            let body = receiver.json().await;
            world.assert_hidden(&body.to_string());
            (body["kind"] == "DIGEST").then_some(())
        })
        .await;
        let stored = world.shop.everything().await;
        world.assert_hidden(&format!("{} {stored} {}", world.replies, world.shop.log()));
        showed_harmless |= world.replies.contains(HARMLESS);

        // Without the tag it does show, in a table that only a job can have brought it to.
        world.shop.mutate(format!("deleteTag(id: {tag})")).await;
        for id in world.rules.iter().rev().take(TABLES - 1) {
            let rows = world.shop.ask(SAMPLE, json!({ "id": id, "first": 100 })).await;
            had_spread |= rows.to_string().contains(SECRET);
        }
    }
    assert!(showed_harmless && had_spread, "harmless: {showed_harmless}, spread: {had_spread}");
}
