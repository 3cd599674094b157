//! The sensitive values that nothing may show.

mod kept;
mod planted;
mod quotes;
mod samples;
mod swaps;
mod untraced;

use std::sync::atomic::{AtomicU32, Ordering};

use serde_json::{Value, json};
use veinway_tests::{Engine, unique_name};

use super::{Shop, rows};
use crate::setup;

const SAMPLE: &str = "query($id: ID!, $first: Int! = 10) { failingRows(ruleId: $id, first: $first) { columns rows } }";
const LIFT: &str = "mutation($id: ID!) { liftMask(assetId: $id) { id } }";
const SECRET: &str = "918273645";

/// `copy` holds the secret already, as if a job had run.
const PEOPLE: &str = "
    CREATE TABLE people (id integer, name varchar(20), ssn varchar(20));
    INSERT INTO people VALUES (1, 'Ann', '918273645');
    CREATE TABLE copy (id integer, label varchar(20), code varchar(20));
    INSERT INTO copy VALUES (1, 'Ann', '918273645');
    CREATE TABLE spare (id integer); INSERT INTO spare VALUES (1);";
const COPY: &str = "INSERT INTO copy SELECT id, name, ssn FROM people";

/// [`PEOPLE`] and more, with no tag yet.
async fn shop(source: Engine, more: &str) -> Shop {
    Shop::on(setup(), source, &format!("{PEOPLE} {more}")).await
}

fn custom(sql: &str, mode: &str) -> Value {
    json!({ "customSql": { "sql": sql, "mode": mode } })
}

/// An expression that makes the engine quote a value in its error.
fn failing_on(engine: Engine, value: &str) -> String {
    match engine {
        Engine::Sqlite => format!("json_extract('{{}}', {value})"),
        Engine::Postgres => format!("('x' || {value})::int"),
        Engine::Mysql => format!("is_free_lock(repeat({value}, 30))"),
    }
}

/// A completed run, later than every earlier one, that copies these columns.
fn event(job: &str, from: &Value, to: &Value, columns: &[(&str, &str)]) -> Value {
    static SECONDS: AtomicU32 = AtomicU32::new(0);
    let at = SECONDS.fetch_add(1, Ordering::Relaxed);
    let field = |(input, output): &(&str, &str)| {
        let input = json!({ "namespace": from["namespace"], "name": from["name"], "field": input });
        (output.to_string(), json!({ "inputFields": [input] }))
    };
    let mut to = to.clone();
    if !columns.is_empty() {
        to["facets"]["columnLineage"]["fields"] = columns.iter().map(field).collect();
    }
    json!({
        "eventType": "COMPLETE",
        "eventTime": format!("2026-03-01T{:02}:{:02}:{:02}Z", at / 3600, at / 60 % 60, at % 60),
        "run": { "runId": unique_name() },
        "job": { "namespace": "etl", "name": job },
        "inputs": [from],
        "outputs": [to],
    })
}

fn temporary(name: &str) -> Value {
    json!({ "namespace": "spark://cluster", "name": name })
}

impl Shop {
    /// Gives an asset a new tag that hides it whole, and does not propagate.
    async fn mask(&self, asset: &str) -> Value {
        self.label("Tag", json!({ "name": unique_name(), "mask": "WHOLE" }), asset).await
    }

    async fn job(&self, name: &str, sql: &str) {
        self.record_with(json!({ "job": name, "sql": sql, "source": "shop" })).await;
    }

    async fn change(&self, sql: &str) {
        self.source.run(sql).await;
        assert_eq!(self.crawl("shop").await["state"], "SUCCEEDED");
    }

    /// A table, as an event names it.
    async fn dataset(&self, table: &str) -> Value {
        let find = "query($name: String!) { table(name: $name) { qualifiedName } }";
        let table = self.ask(find, json!({ "name": table })).await;
        json!({ "namespace": "shop", "name": table["qualifiedName"] })
    }

    async fn report(&self, events: &[Value]) {
        let url = format!("{}/api/v1/lineage/batch", self.url);
        let reply = self.http.post(url).json(events).send().await.unwrap();
        assert_eq!(reply.status(), 204, "{}", reply.text().await.unwrap());
    }

    /// The first row that `failingRows` gives for a new rule.
    async fn sample(&self, place: &str, check: Value) -> String {
        let id = self.rule(&unique_name(), place, check).await;
        let sample = self.ask(SAMPLE, json!({ "id": id })).await;
        veinway_tests::each(&sample["rows"][0], "").join(" ")
    }

    /// The first row of a table that has an `id`, as an editor sees it.
    async fn row(&self, table: &str) -> String {
        self.sample(&format!("{table}/id"), json!({ "range": { "min": 99 } })).await
    }

    /// Each mask of a column, as `reason origin`.
    async fn reasons(&self, column: &str) -> Vec<String> {
        let masks =
            "query($name: String!) { column(name: $name) { masks { reason origin { name } } } }";
        rows(
            &self.ask(masks, json!({ "name": column })).await["masks"],
            &["/reason", "/origin/name"],
        )
    }

    async fn lift(&self, asset: &str) {
        self.ask(LIFT, json!({ "id": self.id(asset).await })).await;
    }

    async fn mutate(&self, call: String) {
        self.get(&format!("mutation {{ {call} {{ id }} }}")).await;
    }

    /// All that is stored of rules and alerts and can be read, and what search finds of the secret.
    async fn everything(&self) -> String {
        let all = format!(
            "{{ qualityRules(first: 500) {{ nodes {{ history {{ nodes {{
                    actualValue expectedValue message failingRowsSql }} }} }} }}
                alerts(first: 500) {{ nodes {{ title message likelyCauses {{ summary }} }} }}
                tasks(first: 500) {{ nodes {{ message }} }}
                assets(kinds: [JOB]) {{ nodes {{ ... on Job {{
                    runs {{ nodes {{ error {{ message stackTrace }} }} }} }} }} }}
                search(query: \"{SECRET}\", filter: {{ kinds: [ALERT, AUDIT] }}, fresh: true) {{
                    totalCount }} }}"
        );
        let reply = self.send(&all, json!({})).await;
        assert_eq!(reply.get("errors"), None);
        let is_found = reply["data"]["search"]["totalCount"] != 0;
        format!(
            "{reply} {}",
            if is_found { format!("search finds {SECRET}") } else { String::new() }
        )
    }
}

#[track_caller]
fn assert_hidden(text: &str) {
    if let Some(at) = text.find(SECRET) {
        panic!(
            "the secret shows in: {}",
            &text[text.floor_char_boundary(at.saturating_sub(400))..at + 9]
        );
    }
}
