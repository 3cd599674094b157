//! .xlsx files, and small ones that stand for vast ones.

use std::io::{Cursor, Write};

use itertools::Itertools;
use serde_json::json;
use veinway_tests::{Engine, each};
use zip::{ZipWriter, write::SimpleFileOptions};

use super::*;
use crate::start;

const RELATIONS: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";

/// Cells like `A1=term`, apart by `|`. A value that starts with `<` is the rest of the cell's XML.
pub fn cells(cells: &str) -> String {
    let cell = |cell: &str| match cell.split_once('=').unwrap() {
        (at, xml) if xml.starts_with('<') => format!("<c r=\"{at}\" {}</c>", &xml[1..]),
        (at, text) => format!("<c r=\"{at}\" t=\"inlineStr\"><is><t>{text}</t></is></c>"),
    };
    format!("<sheetData><row>{}</row></sheetData>", cells.split('|').map(cell).join(""))
}

/// Sheets by name and content, and any other parts by their names within `xl/`.
pub fn workbook(sheets: &[(&str, String)], others: &[(&str, String)]) -> Vec<u8> {
    let relation = |id: &str, kind: &str, target: &str| {
        format!("<Relationship Id=\"{id}\" Type=\"{RELATIONS}/{kind}\" Target=\"{target}\"/>")
    };
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    let mut add = |name: &str, xml: &str| {
        zip.start_file(name, SimpleFileOptions::default()).unwrap();
        zip.write_all(xml.as_bytes()).unwrap();
    };
    let (mut listed, mut related) = (String::new(), String::new());
    for (name, xml) in sheets {
        listed += &format!("<sheet name=\"{name}\" r:id=\"{name}\"/>");
        related += &relation(name, "worksheet", &format!("worksheets/{name}.xml"));
        add(&format!("xl/worksheets/{name}.xml"), &format!("<worksheet>{xml}</worksheet>"));
    }
    let root = relation("book", "officeDocument", "xl/workbook.xml");
    add("_rels/.rels", &format!("<Relationships>{root}</Relationships>"));
    add("xl/_rels/workbook.xml.rels", &format!("<Relationships>{related}</Relationships>"));
    let book = format!("<workbook xmlns:r=\"{RELATIONS}\"><sheets>{listed}</sheets></workbook>");
    add("xl/workbook.xml", &book);
    others.iter().for_each(|(name, xml)| add(&format!("xl/{name}"), xml));
    zip.finish().unwrap().into_inner()
}

#[tokio::test]
async fn a_workbook_is_read_as_it_shows() {
    let gateway = start(Engine::Sqlite).await;
    gateway.put_table("orders", &["2024", "day"]).await;
    let table = cells(
        "B1=Our tables|B3=Table|C3=Column|D3=Description|B4=orders|D4=<t=\"s\"><v>0</v>\
         |C5=<><v>2024</v>|D5=<t=\"str\"><f>UPPER(A1)</f><v>YEAR</v>\
         |C6=day|D6=<s=\"1\"><v>45658</v>",
    ) + "<mergeCells><mergeCell ref=\"B1:D1\"/><mergeCell ref=\"B4:B6\"/></mergeCells>";
    let styles =
        "<styleSheet><cellXfs><xf numFmtId=\"0\"/><xf numFmtId=\"14\"/></cellXfs></styleSheet>";
    let parts = [
        ("sharedStrings.xml", "<sst><si><t>订单 &amp; more</t></si></sst>".into()),
        ("styles.xml", styles.into()),
    ];
    let file = workbook(&[("Notes", cells("A1=Read me")), ("Tables", table.clone())], &parts);
    let report = import(&gateway, "Dictionary", file, json!({})).await;
    assert_eq!(each(&report["changes"], "/after"), ["订单 & more", "YEAR", "2025-01-01"]);
    assert_eq!(each(&report["changes"], "/row"), ["4", "5", "6"]);

    let broken = cells("A1=table|B1=description|A1048576=orders|B1048576=<t=\"e\"><v>#REF!</v>");
    let two = workbook(&[("Good", table), ("Broken", broken)], &parts);
    for (sheet, words) in [(None, "`Good`, `Broken`; choose one"), (Some("x"), "has no sheet `x`")]
    {
        let sent = variables(&two, json!({ "sheet": sheet }));
        gateway.refuses(&mutation("Dictionary"), sent, "BAD_INPUT", words).await;
    }
    let sent = variables(&two, json!({ "sheet": "broken" }));
    refuses_rows(&gateway, "Dictionary", sent, &[(1_048_576, "a formula's error, #REF!")]).await;
}

#[tokio::test]
async fn a_small_workbook_cannot_fill_the_memory() {
    let gateway = start(Engine::Sqlite).await;
    let header = "A1=term|B1=definition";
    let corner = cells(&format!("{header}|A2=a|XFD1048576=far"));
    let report = import(&gateway, "Terms", workbook(&[("S", corner)], &[]), json!({})).await;
    assert_eq!((&report["rowCount"], &report["ignoredColumns"]), (&json!(1), &json!(["XFD"])));

    let megabyte = "x".repeat(1 << 20);
    let shared = (2..2_000).map(|row| format!("A{row}=<t=\"s\"><v>0</v>")).join("|");
    let with = |more: &str, part: &str, xml: String| {
        workbook(&[("S", cells(&format!("{header}|{more}")))], &[(part, xml)])
    };
    let font = format!("<styleSheet><fonts><font><name val=\"{megabyte}\"/></font></fonts>");
    let whole = with("A2=a", "spare.xml", String::new());
    for (file, words) in [
        (with("A2=a", "spare.xml", megabyte.repeat(65)), "once unpacked"),
        (
            with(&shared, "sharedStrings.xml", format!("<sst><si><t>{megabyte}</t></si></sst>")),
            "once unpacked",
        ),
        (with("A2=a", "styles.xml", font), "cell formats"),
        (with("A2=a", "styles.xml", "<xf/>".repeat(140_000)), "cell formats"),
        (whole[..whole.len() / 2].to_vec(), "is not a readable .xlsx"),
    ] {
        gateway.refuses(&mutation("Terms"), variables(file, json!({})), "BAD_INPUT", words).await;
    }
    assert!(gateway.peak_megabytes() < 600);
}
