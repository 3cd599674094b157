//! `veinway import openlineage`.

use veinway_tests::Engine;

use super::*;
use crate::start;

/// Imports one file, and returns the exit code, what was printed, and the errors.
async fn import(gateway: &Gateway, content: impl AsRef<[u8]>) -> (i32, String, String) {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("events.json");
    std::fs::write(&file, content).unwrap();
    let output = gateway.cli(&["import", "openlineage", file.to_str().unwrap()]).await;
    let text =
        |bytes| String::from_utf8(bytes).unwrap().replace(folder.path().to_str().unwrap(), "");
    (output.status.code().unwrap(), text(output.stdout).trim().into(), text(output.stderr))
}

fn run(number: u32) -> Value {
    event("COMPLETE", number, "job", &number.to_string())
}

#[tokio::test]
async fn lines_arrays_and_single_events_are_imported() {
    let gateway = start(Engine::Sqlite).await;
    let files = [
        ((0..600).map(run).join("\n"), 600),
        (format!("\u{feff}{}\r\n\r\n{}\r\n", run(600), run(601)), 2),
        (format!("{:#}", json!([run(602), run(603)])), 2),
        (format!("\u{feff}\n{:#}", run(604)), 1),
    ];
    for (content, count) in files {
        let summary = format!("Imported {count} events; refused 0");
        assert_eq!(import(&gateway, content).await, (0, summary, String::new()));
    }
    assert_eq!(job(&gateway, "job", "runs { totalCount }").await["runs"]["totalCount"], 605);
}

#[tokio::test]
async fn a_bad_line_is_named_and_stops_no_other() {
    let gateway = start(Engine::Sqlite).await;
    let nameless = run(1).with("job.name", "".into());
    let (code, summary, errors) =
        import(&gateway, format!("{}\n{nameless}\n{{\"a\n{}\n", run(0), run(2))).await;
    assert_eq!((code, &*summary), (1, "Imported 2 events; refused 2"));
    assert!(
        errors.starts_with(
            "/events.json:2: job.name: may not be missing or empty\n/events.json:3: is not JSON"
        ),
        "{errors}"
    );

    let (_, _, errors) = import(&gateway, json!([run(0), nameless]).to_string()).await;
    assert!(errors.starts_with("/events.json:1: event 2: job.name"), "{errors}");

    // A rotated log may begin in the middle of an event.
    let (_, summary, _) = import(&gateway, format!("ame\": 1}}\n{}", run(3))).await;
    assert_eq!(summary, "Imported 1 events; refused 1");

    let utf16 = run(0).to_string().encode_utf16().flat_map(u16::to_le_bytes).collect_vec();
    for (content, words) in [(utf16, "is not UTF-8"), (b"\n".to_vec(), "is empty")] {
        let (code, _, errors) = import(&gateway, content).await;
        assert!(code == 2 && errors.contains(words), "{errors}");
    }
}

#[tokio::test]
async fn a_facet_that_was_left_out_is_named() {
    let gateway = start(Engine::Sqlite).await;
    let events = format!("{}\n{}", run(0), run(1).with("job.facets.sql", 7.into()));
    let (code, summary, errors) = import(&gateway, events).await;
    assert_eq!((code, &*summary), (0, "Imported 2 events; refused 0"));
    assert!(errors.starts_with("/events.json:2: ignored job.facets.sql: invalid type"), "{errors}");
}
