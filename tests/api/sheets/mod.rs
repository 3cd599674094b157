//! Spreadsheets, in and out.

mod dictionary;
mod files;
mod round_trip;
mod terms;
mod versions;
pub mod workbooks;

use base64::{Engine as _, prelude::BASE64_STANDARD};
use serde_json::{Value, json};
use veinway_tests::Gateway;

fn mutation(kind: &str) -> String {
    format!(
        "mutation($input: SheetInput!, $dryRun: Boolean! = false) {{
            import{kind}(input: $input, dryRun: $dryRun) {{ rowCount changedRowCount uneditedRowCount keptCount
                createdLabels ignoredColumns changes {{ row name field before after }} }} }}"
    )
}

/// `options` are the other fields of the input, and `dryRun`.
fn variables(file: impl AsRef<[u8]>, mut options: Value) -> Value {
    let dry_run = options.as_object_mut().unwrap().remove("dryRun").unwrap_or(false.into());
    options["file"] = json!({ "base64": BASE64_STANDARD.encode(file) });
    json!({ "input": options, "dryRun": dry_run })
}

async fn import(gateway: &Gateway, kind: &str, file: impl AsRef<[u8]>, options: Value) -> Value {
    gateway.ask(&mutation(kind), variables(file, options)).await
}

/// Checks that just these rows are refused, each with these words, and that nothing is written.
async fn refuses_rows(gateway: &Gateway, kind: &str, sent: Value, expected: &[(u32, &str)]) {
    let before = gateway.cursor().await;
    let error = gateway.refuses(&mutation(kind), sent, "BAD_INPUT", "nothing was imported").await;
    let rows = error["extensions"]["rows"].as_array().unwrap();
    let fits = |(row, (number, words)): (&Value, &(u32, &str))| {
        row["row"] == *number && row["message"].as_str().unwrap().contains(words)
    };
    assert!(rows.len() == expected.len() && rows.iter().zip(expected).all(fits), "{rows:#?}");
    assert_eq!(gateway.cursor().await, before);
}

/// The whole file, read two terms or tables at a time.
async fn export(gateway: &Gateway, kind: &str, separator: &str) -> String {
    let query = format!(
        "query($after: String) {{
            export{kind}(separator: {separator}, first: 2, after: $after) {{
                csv pageInfo {{ hasNextPage endCursor }} }} }}"
    );
    let (mut csv, mut after) = (String::new(), Value::Null);
    loop {
        let mut page = gateway.ask(&query, json!({ "after": after })).await;
        csv += page["csv"].as_str().unwrap();
        after = page["pageInfo"]["endCursor"].take();
        if page["pageInfo"]["hasNextPage"] == false {
            return csv;
        }
    }
}

/// The lines of an export below its header, without their versions.
async fn lines(gateway: &Gateway, kind: &str) -> Vec<String> {
    let file = export(gateway, kind, "COMMA").await;
    file.split_terminator("\r\n")
        .skip(1)
        .map(|line| line.rsplit_once(',').unwrap().0.into())
        .collect()
}

async fn create(gateway: &Gateway, kind: &str, input: Value) -> Value {
    let create =
        format!("mutation($input: Create{kind}Input!) {{ create{kind}(input: $input) {{ id }} }}");
    gateway.ask(&create, json!({ "input": input })).await["id"].take()
}
