//! An export holds no formula, and imports back unchanged, whatever the text.

use itertools::Itertools;
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};
use serde_json::json;
use veinway_model::Path;
use veinway_tests::{Engine, on_each_engine};

use super::*;
use crate::start;

on_each_engine!(awkward_text_comes_back_unchanged);

const IN_NAMES: [&str; 24] = [
    "=", "+", "-", "@", "＝", "'", "'", "'", "\"", ",", ";", "，", "|", ".", " ", "\u{a0}", "\\",
    "a", "B", "007", "表", "😀", "#", "sep=",
];
const BREAKS: [&str; 4] = ["\n", "\r\n", "\r", "\t"];

struct Writer(StdRng);

impl Writer {
    fn join(&mut self, pieces: &[&str], most: usize) -> String {
        (0..self.0.random_range(0..=most)).map(|_| *pieces.choose(&mut self.0).unwrap()).collect()
    }

    fn text(&mut self) -> String {
        self.join(&[&IN_NAMES[..], &BREAKS].concat(), 8)
    }

    /// The number keeps it apart from the others.
    fn name(&mut self, number: usize) -> String {
        format!("{}<{number}>{}", self.join(&IN_NAMES, 3), self.join(&IN_NAMES, 2))
    }
}

/// Declares the same tables in both gateways, and says things of them in the first.
async fn fill(gateway: &Gateway, bare: &Gateway, writer: &mut Writer) {
    let mut labels = Vec::new();
    for n in 0..12 {
        let owner = create(gateway, "Owner", json!({ "name": writer.name(n) })).await;
        let tag = create(gateway, "Tag", json!({ "name": writer.name(n) })).await;
        let term = json!({ "name": writer.name(n), "definition": writer.text(), "ownerId": owner,
            "category": writer.join(&IN_NAMES, 3), "synonyms": [writer.name(0), writer.name(1)] });
        labels.push((owner, tag, create(gateway, "Term", term).await));
    }
    for n in 0..6 {
        let name = Path::new([writer.name(n), writer.name(n)]).to_string();
        let names = (0..40).map(|n| writer.name(n)).collect_vec();
        bare.put_table(&name, &names.iter().map(String::as_str).collect_vec()).await;
        let columns =
            names.iter().map(|name| json!({ "name": name, "description": writer.text() }));
        let columns = columns.collect_vec();
        let put = "mutation($input: PutTableInput!) {
            putTable(input: $input) { id columns(first: 1) { nodes { id } } } }";
        let input = json!({ "name": name, "description": writer.text(), "columns": columns });
        let table = gateway.ask(put, json!({ "input": input })).await;
        for id in [&table["id"], &table["columns"]["nodes"][0]["id"]] {
            for (owner, tag, term) in labels.sample(&mut writer.0, 2) {
                let attach = format!(
                    "mutation {{ addOwners(assetId: {id}, ownerIds: [{owner}]) {{ id }}
                    addTags(assetId: {id}, tagIds: [{tag}]) {{ id }}
                    addTerms(assetId: {id}, termIds: [{term}]) {{ id }} }}"
                );
                gateway.get(&attach).await;
            }
        }
    }
}

/// All that is said of terms and tables, without the padding and line ends that an import tidies.
async fn contents(gateway: &Gateway) -> Value {
    fn tidy(value: &mut Value) {
        match value {
            Value::String(text) if text.trim().is_empty() => *value = Value::Null,
            Value::String(text) => *text = text.trim().replace("\r\n", "\n").replace('\r', "\n"),
            Value::Array(items) => items.iter_mut().for_each(tidy),
            Value::Object(fields) => fields.values_mut().for_each(tidy),
            _ => {}
        }
    }
    let query = "{ terms { nodes { name definition category synonyms status owner { name } } }
        tables { nodes { ...said columns(first: 100) { nodes { ...said } } } } }
        fragment said on Asset { qualifiedName description owners { name } tags { name } terms { name } }";
    let mut reply = gateway.send(query, json!({})).await;
    assert!(reply.get("errors").is_none(), "{reply}");
    tidy(&mut reply);
    reply["data"].take()
}

/// Whichever separator a spreadsheet expects, and even if it overlooks the quotes.
fn assert_no_formula(csv: &str) {
    let is_formula =
        |cell: &str| cell.trim_start_matches('"').starts_with(['=', '+', '-', '@', '＝']);
    assert_eq!(csv.split([',', ';', '\t', '\r', '\n']).find(|cell| is_formula(cell)), None);
}

async fn awkward_text_comes_back_unchanged(store: Engine) {
    let (gateway, copy) = tokio::join!(start(store), start(store));
    fill(&gateway, &copy, &mut Writer(StdRng::seed_from_u64(store as u64))).await;
    let untouched = gateway.cursor().await;
    for (kind, rows) in [("Terms", 12), ("Dictionary", 246)] {
        for separator in ["COMMA", "SEMICOLON"] {
            let csv = export(&gateway, kind, separator).await;
            assert_no_formula(&csv);
            let options = json!({ "replace": true, "createLabels": true });
            let report = import(&gateway, kind, &csv, options.clone()).await;
            assert_eq!((&report["rowCount"], &report["changes"]), (&json!(rows), &json!([])));
            import(&copy, kind, &csv, options).await;
        }
    }
    assert_eq!(gateway.cursor().await, untouched);
    assert_eq!(contents(&copy).await, contents(&gateway).await);
}
