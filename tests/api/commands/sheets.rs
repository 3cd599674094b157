//! `import terms`, `import dictionary` and `export`.

use itertools::Itertools;
use serde_json::json;
use veinway_tests::{Engine, each};

use super::Files;
use crate::{
    sheets::workbooks::{cells, workbook},
    start,
};

#[tokio::test]
async fn a_dictionary_is_exported_edited_and_imported() {
    let (gateway, files) = (start(Engine::Sqlite).await, Files::new(&[]));
    gateway.put_table("ods.orders", &["id"]).await;
    gateway.put_table("dwd.orders", &["id"]).await;
    let run = async |line: &str| files.run(&format!("{line} --url {}", gateway.url)).await;
    run("export dictionary --database ods --separator semicolon -o d.csv").await.exits(0);
    let exported = std::fs::read_to_string(files.0.path().join("d.csv")).unwrap();
    assert!(exported.starts_with("\u{feff}source;table;") && !exported.contains("dwd"));
    assert_eq!(run("import dictionary d.csv").await.exits(0).out, "0 of 2 rows changed\n");

    files.write("d.csv", exported.replace(";id;;;;", ";id;;The key;;gold"));
    let refused = run("import dictionary d.csv").await.exits(1).out;
    assert!(refused.starts_with("d.csv, row 3: there is no tag `gold`"), "{refused}");
    let refused = run("import dictionary d.csv --format json").await.exits(1).json();
    assert_eq!(each(&refused["badRows"], "/row"), ["3"]);
    assert_eq!(
        run("import dictionary d.csv --create-labels --dry-run").await.exits(0).out,
        "Row  Name           Field        Before  After\n\
         3    ods.orders.id  description  -       The key\n\
         3    ods.orders.id  tags         -       gold\n\
         New labels: tag gold\n\
         1 of 2 rows would change (a dry run)\n"
    );
    let applied =
        run("import dictionary d.csv --create-labels --format json").await.exits(0).json();
    assert_eq!((&applied["changedRowCount"], &applied["dryRun"]), (&json!(1), &json!(false)));
    run("export dictionary -o d.xlsx").await.fails_with("name the file .csv");
}

#[tokio::test]
async fn terms_come_from_gbk_and_from_a_workbook() {
    let (gateway, files) = (start(Engine::Sqlite).await, Files::new(&[]));
    let run = async |line: &str| files.run(&format!("{line} --url {}", gateway.url)).await;
    let many = (0..450).map(|n| format!("t{n},\n")).join("");
    files.write(
        "gbk.csv",
        [&b"term,definition\n\xca\xd5\xc8\xeb,=1+1\n"[..], many.as_bytes()].concat(),
    );
    run("import terms gbk.csv").await.fails_with("gbk.csv: is not UTF-8 text at line 2");
    run("import terms gbk.csv --encoding gbk").await.exits(0);
    files.write("t.xlsx", workbook(&[("S", cells("A1=Term|B1=Status|A2=收入|B2=Approved"))], &[]));
    run("import terms t.xlsx").await.exits(0);
    let exported = run("export terms").await.exits(0).out;
    assert!(
        exported.lines().last().unwrap().starts_with("收入,'=1+1,,,APPROVED,,v")
            && exported.lines().count() == 452
    );
    run("import terms none.csv").await.fails_with("cannot read none.csv");
}
