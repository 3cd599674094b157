//! Seeded random writes, and a simple model of what the projections must then hold.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};
use serde_json::{Value, json};
use veinway_tests::{Gateway, each, eventually};

use super::{change, settle, succeed};

/// No word is a prefix or a misspelling of another.
const WORDS: [&str; 4] = ["harbour", "meadow", "quartz", "violin"];
const COLUMNS: [&str; 3] = ["amount", "region", "weight"];
const TABLES: usize = 6;
const JOBS: usize = 4;

#[derive(Clone, Default)]
struct Table {
    id: Value,
    is_live: bool,
    description: &'static str,
    columns: Vec<&'static str>,
    tags: BTreeSet<usize>,
}

/// Search is modelled on the tables `shop.t0`…, and lineage on `flow.t0`….
#[derive(Clone)]
pub struct World {
    seed: u64,
    tables: BTreeMap<String, Table>,
    /// The id and name of each.
    tags: Vec<(Value, String)>,
    /// Each job's inputs and output.
    jobs: BTreeMap<usize, (BTreeSet<usize>, usize)>,
}

impl World {
    pub async fn new(gateway: &Gateway, seed: u64) -> Self {
        let mut tags = Vec::new();
        for name in ["gold", "raw"] {
            let id = change(gateway, &format!(r#"createTag(input: {{ name: "{name}" }})"#)).await;
            tags.push((id, name.into()));
        }
        for table in 0..TABLES {
            gateway.put_table(&format!("flow.t{table}"), &["v"]).await;
        }
        let mut world = Self { seed, tables: BTreeMap::new(), tags, jobs: BTreeMap::new() };
        world.write(gateway, 12).await;
        world
    }

    pub async fn write(&mut self, gateway: &Gateway, count: usize) {
        let mut random = StdRng::seed_from_u64(self.seed);
        for _ in 0..count {
            match random.random_range(0..10) {
                0..3 => self.record_job(gateway, &mut random).await,
                3 => {
                    let (id, name) = &mut self.tags[random.random_range(0..2)];
                    *name = format!("label{}", random.random::<u32>());
                    let rename = format!(r#"updateTag(id: {id}, input: {{ name: "{name}" }})"#);
                    change(gateway, &rename).await;
                }
                _ => self.edit_table(gateway, &mut random).await,
            }
        }
        self.seed = random.random();
    }

    async fn record_job(&mut self, gateway: &Gateway, random: &mut StdRng) {
        let output = random.random_range(0..TABLES);
        let inputs = (0..2).map(|_| (output + random.random_range(1..TABLES)) % TABLES).collect();
        self.set_job(gateway, random.random_range(0..JOBS), inputs, output).await;
    }

    /// Changes lineage for certain, as random writes may not.
    pub async fn add_job(&mut self, gateway: &Gateway) {
        self.set_job(gateway, JOBS + self.jobs.len(), BTreeSet::from([0]), 1).await;
    }

    async fn set_job(&mut self, gateway: &Gateway, job: usize, from: BTreeSet<usize>, to: usize) {
        let selects = from.iter().map(|n| format!("SELECT v FROM flow.t{n}")).join(" UNION ALL ");
        gateway.record(&format!("job{job}"), &format!("INSERT INTO flow.t{to} {selects}")).await;
        self.jobs.insert(job, (from, to));
    }

    async fn edit_table(&mut self, gateway: &Gateway, random: &mut StdRng) {
        let name = format!("shop.t{}", random.random_range(0..TABLES));
        let table = self.tables.entry(name.clone()).or_default();
        match random.random_range(0..4) {
            0 if table.is_live => {
                change(gateway, &format!("deleteAsset(id: {})", table.id)).await;
                table.is_live = false;
            }
            1 | 2 if table.is_live => {
                let tag = random.random_range(0..2);
                let is_added = table.tags.insert(tag) || !table.tags.remove(&tag);
                let verb = if is_added { "addTags" } else { "removeTags" };
                let (asset, tag) = (&table.id, &self.tags[tag].0);
                change(gateway, &format!("{verb}(assetId: {asset}, tagIds: [{tag}])")).await;
            }
            _ => {
                table.description = WORDS.choose(random).unwrap();
                table.columns = COLUMNS.into_iter().filter(|_| random.random()).collect();
                let columns = table.columns.iter().map(|name| json!({ "name": name }));
                let input = json!({
                    "name": name, "description": table.description, "columns": columns.collect_vec(),
                });
                let put = "mutation($input: PutTableInput!) { putTable(input: $input) { id } }";
                table.id = gateway.ask(put, json!({ "input": input })).await["id"].take();
                table.is_live = true;
            }
        }
    }

    /// Asserts that search agrees with the model, and returns the backends that answered.
    pub async fn check_search(&self, gateway: &Gateway) -> BTreeSet<String> {
        let live = || self.tables.iter().filter(|(_, table)| table.is_live);
        let having = |test: &dyn Fn(&Table) -> bool| {
            live().filter(|(_, table)| test(table)).map(|(name, _)| name.clone()).collect_vec()
        };
        let mut cases = Vec::new();
        for word in WORDS {
            cases.push((word, json!({}), having(&|table| table.description == word)));
        }
        for column in COLUMNS {
            let tables = having(&|table| table.columns.contains(&column)).into_iter();
            let both = tables.flat_map(|table| [format!("{table}.{column}"), table]);
            cases.push((column, json!({}), both.sorted().collect()));
        }
        for (tag, (_, name)) in self.tags.iter().enumerate() {
            cases.push(("", json!({ "tags": [name] }), having(&|table| table.tags.contains(&tag))));
        }

        let search = "query($text: String!, $filter: SearchFilter) {
            search(query: $text, filter: $filter, first: 100) { backend
                facets { values { count } } nodes { node { ... on Asset { qualifiedName } } } } }";
        let mut backends = BTreeSet::new();
        for (text, mut filter, expected) in cases {
            filter["database"] = "shop".into();
            let found = gateway.ask(search, json!({ "text": text, "filter": filter })).await;
            let names = each(&found["nodes"], "/node/qualifiedName").into_iter().sorted();
            assert_eq!(names.collect_vec(), expected, "`{text}` with {filter}");
            // The record filters the hits but not the facets, which would show what is left over.
            let by_kind = found["facets"][0]["values"].as_array().unwrap().iter();
            let counted: u64 = by_kind.map(|kind| kind["count"].as_u64().unwrap()).sum();
            assert_eq!(counted, expected.len() as u64, "`{text}` with {filter}");
            backends.insert(found["backend"].as_str().unwrap().into());
        }
        backends
    }

    /// The same for lineage, between tables and between their columns.
    pub async fn check_lineage(&self, gateway: &Gateway) -> BTreeSet<String> {
        let walk = "query($name: String!) { asset(name: $name) { lineage(upstream: 0) {
            backend edges { job { name } toAsset { qualifiedName } } } } }";
        let mut backends = BTreeSet::new();
        for (from, column) in (0..TABLES).cartesian_product(["", ".v"]) {
            let readers = self.jobs.iter().filter(|(_, (inputs, _))| inputs.contains(&from));
            let expected =
                readers.map(|(job, (_, to))| (format!("job{job}"), format!("flow.t{to}{column}")));
            let name = format!("flow.t{from}{column}");
            let lineage = gateway.ask(walk, json!({ "name": name })).await["lineage"].take();
            let [jobs, targets] =
                ["/job/name", "/toAsset/qualifiedName"].map(|at| each(&lineage["edges"], at));
            let found = jobs.into_iter().zip(targets).sorted().collect_vec();
            assert_eq!(found, expected.sorted().collect_vec(), "from {name}");
            backends.insert(lineage["backend"].as_str().unwrap().into());
        }
        backends
    }

    /// Waits for the projections, then asserts that they agree with the model.
    pub async fn check_search_and_lineage(&self, gateway: &Gateway) {
        let projected = async || {
            settle(gateway).await;
            let backends = &self.check_search(gateway).await | &self.check_lineage(gateway).await;
            (!backends.contains("DATABASE")).then_some(())
        };
        eventually("the projections answer", projected).await;
    }

    /// The same, and that they agree with the record.
    pub async fn check(&self, gateway: &Gateway) {
        self.check_search_and_lineage(gateway).await;
        succeed(gateway, "verifyProjections(wait: true)").await;
    }

    /// The same, and again once both are rebuilt.
    pub async fn check_and_rebuild(&self, gateway: &Gateway) {
        self.check(gateway).await;
        succeed(gateway, "syncSearch(mode: FULL, wait: true)").await;
        succeed(gateway, "syncGraph(mode: FULL, wait: true)").await;
        self.check(gateway).await;
    }
}
