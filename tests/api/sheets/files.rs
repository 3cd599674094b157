//! CSV as people save it.

use serde_json::json;
use veinway_tests::{Engine, each};

use super::*;
use crate::start;

#[tokio::test]
async fn every_way_to_save_a_file_means_the_same() {
    let gateway = start(Engine::Sqlite).await;
    let clean = "term,definition\n收入,'-' means none\nChurn,\"Gone, for good\"\n";
    import(&gateway, "Terms", clean, json!({})).await;
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let texts = [
        format!("\u{feff}{}", clean.replace('\n', "\r\n")),
        clean.replace('\n', "\r"),
        "sep=;\nterm;definition\n收入;'-' means none\nChurn;Gone, for good".into(),
        "Glossary;\nAs of May, 2026;\n;\n TERM ;Definition:\n;\n收入 ; '-' means none\n\n\
         Churn;Gone, for good\n  \n"
            .into(),
        "term,definition\n收入,'-' means none,\nChurn,\"Gone, for good\",\n".into(),
        "定义|术语\n'-' means none|收入\n定义|术语\nGone, for good|Churn".into(),
    ];
    let tabs = utf16("\u{feff}term\tdefinition\n收入\t'-' means none\nChurn\tGone, for good");
    let gbk = b"term,definition\n\xca\xd5\xc8\xeb,'-' means none\nChurn,\"Gone, for good\"";
    let files = texts.into_iter().map(String::into_bytes).chain([tabs]).map(|file| (file, None));
    for (file, encoding) in files.chain([(gbk.to_vec(), Some("GBK"))]) {
        let options = json!({ "encoding": encoding, "replace": true });
        let report = import(&gateway, "Terms", &file, options).await;
        let counts = (&report["rowCount"], &report["changedRowCount"]);
        assert_eq!(counts, (&json!(2), &json!(0)), "{}", String::from_utf8_lossy(&file));
    }
    let term = gateway.get("{ terms { nodes { definition } } }").await;
    assert_eq!(term["nodes"][1]["definition"], "'-' means none");

    let long = format!("term,definition\n{}", "a,b\n".repeat(50_001));
    let unreadable: [(&[u8], _); 8] = [
        (gbk, "is not UTF-8 text at line 2; save it as \"CSV UTF-8\", or name its encoding"),
        (&utf16("term,definition"), "`--encoding gbk`"),
        (b"", "is empty"),
        (b"word,sense\na,b", "must hold `term` and at least one of `definition`"),
        (b"term,definition,Term", "has `term` twice in row 1: in A and C"),
        (b"\xd0\xcf\x11\xe0", "save it as a plain .xlsx"),
        (long.as_bytes(), "has over 50000 rows"),
        (&vec![b'a'; 5 * 1024 * 1024 + 1], "the limit is 5242880"),
    ];
    for (file, words) in unreadable {
        gateway.refuses(&mutation("Terms"), variables(file, json!({})), "BAD_INPUT", words).await;
    }
    let unknown = variables(clean, json!({ "encoding": "chinese-ish" }));
    gateway.refuses(&mutation("Terms"), unknown, "BAD_INPUT", "is not an encoding").await;

    let stray = "term,definition\na, \"padded\"\nb,\"open\nc,\"closed\"\nd,fine";
    let expected = [(2, "a space between a separator and a quote"), (3, "not closed")];
    let as_text = json!({ "input": { "file": { "csv": stray } } });
    refuses_rows(&gateway, "Terms", as_text, &expected).await;
}

#[tokio::test]
async fn prose_is_taken_for_neither_a_header_nor_a_guard() {
    let gateway = start(Engine::Sqlite).await;
    let texts = [
        "Has an id, name, status, and more",
        "one of '0','-1'",
        "'+86' is China",
        "'-1,000' at most",
    ];
    let [a, b, c, d] = texts;
    let file = format!("term;definition\na;{a}\nb;{b}\nc;{c}\nd;{d}");
    import(&gateway, "Terms", file, json!({})).await;
    let terms = gateway.get("{ terms { nodes { definition } } }").await;
    assert_eq!(each(&terms["nodes"], "/definition"), texts);
}
