//! `run`, `preview` and `check`.

use serde_json::json;

use crate::{Desk, SAMPLE, wait_until};

#[test]
fn the_bundled_sample_is_valid_and_previews_with_nothing_written() {
    let desk = Desk::new();
    let checked = desk.json(&["check", SAMPLE]);
    assert_eq!(
        checked["pipelines"],
        json!([{ "name": "Shop orders", "unsupported": [], "issues": [], "warnings": [] }])
    );

    let stages = &desk.json(&["preview", SAMPLE])["stages"];
    let written = stages["mask_card"]["outputs"][0].as_array().unwrap();
    let first = json!({
        "order": 1001, "placed": 1_772_442_840_000_i64, "city": "Lisbon", "item": "Rye flour", "quantity": 4,
        "price": "3.20", "card": "xxxxxxxxxxxx0011", "status": "paid", "total": "12.80",
    });
    assert_eq!((written.len(), &written[0]["value"], &written[0]["types"]["/total"]), (9, &first, &json!("DECIMAL")));
    assert_eq!(stages["set_types"]["errors"][0]["record"]["value"]["quantity"], "one");
    assert_eq!(std::fs::read_dir(desk.path("")).unwrap().count(), 0);
}

#[test]
fn a_run_that_is_killed_and_then_stopped_writes_each_record_once() {
    let desk = Desk::new();
    desk.copying(6_000, 2_000);
    let run = ["run", "copy.yaml", "--state-dir", "state"];
    let killed = desk.spawn(&run);
    wait_until("it is under way", || desk.lines_written() >= 1_500);
    drop(killed);

    let stopped = desk.spawn(&run);
    wait_until("it has gone further", || desk.lines_written() >= 3_500);
    assert_eq!(stopped.terminate(), Some(0));
    let so_far = desk.lines_written() as u64;
    desk.assert_copied(so_far);

    let last = desk.json(&[&run[..], &["--until-idle"]].concat());
    assert_eq!((&last["outcome"]["type"], &last["records"]["input"]), (&json!("finished"), &json!(6_000 - so_far)));
    desk.assert_copied(6_000);
}

#[test]
fn a_run_says_where_its_error_records_are() {
    let desk = Desk::new();
    desk.copying(0, 0);
    desk.write("other/rows.csv", "id\n0\n1,surplus\n");
    let answer = desk.run(&["run", "copy.yaml", "--until-idle", "--state-dir", "state", "--param", "SOURCE=other"]);
    assert!(
        answer.err.contains("2 read, 1 to destinations, 1 to error") && answer.err.contains("state/errors"),
        "{}",
        answer.err
    );
    assert!(std::fs::read_to_string(desk.path("state/errors/00000000.jsonl")).unwrap().contains("1,surplus"));
    desk.assert_copied(1);
    assert!(!answer.err.contains("Resuming"), "{}", answer.err);
    assert!(
        desk.run(&["run", "copy.yaml", "--until-idle", "--state-dir", "state"]).err.contains("Resuming from state")
    );
}

#[test]
fn a_deduplicator_that_is_killed_passes_each_record_once() {
    let desk = Desk::new();
    desk.copying(3_000, 3_000);
    let rows = std::fs::read_to_string(desk.path("in/rows.csv")).unwrap();
    desk.write("in/same_rows.csv", &rows);
    let copy = std::fs::read_to_string(desk.path("copy.yaml")).unwrap().replace("[read]", "[sift.unique]");
    let sift = "  - {id: sift, type: record_deduplicator, inputs: [read]}
  - {id: bin, type: trash, inputs: [sift.duplicate]}";
    desk.write("copy.yaml", &(copy + sift));
    let run = ["run", "copy.yaml", "--state-dir", "state", "--until-idle"];
    let killed = desk.spawn(&run);
    wait_until("it is under way", || desk.lines_written() >= 2_000);
    drop(killed);
    assert_eq!(desk.run(&run).code, 0);
    desk.assert_copied(3_000);
}

#[test]
fn settings_can_come_from_the_resources_folder() {
    let desk = Desk::new();
    desk.copying(3, 1_000);
    let preview = ["preview", "copy.yaml", "--param", "SOURCE=${runtime:conf('source')}"];
    assert_eq!(desk.run(&preview).code, 3);
    desk.write("other/runtime.properties", "source=in");
    assert_eq!(desk.run(&[&preview[..], &["--resources-dir", "other"]].concat()).code, 0);
    desk.write("resources/runtime.properties", "source=in");
    assert_eq!(desk.json(&preview)["stages"]["read"]["outputs"][0].as_array().unwrap().len(), 3);
}

#[test]
fn batches_that_are_encoded_apart_share_one_header_and_one_order_of_columns() {
    let desk = Desk::new();
    let record = |n: u64| match n {
        1_234 => r#"{"a": 1234, "b": 0, "surplus": 1}"#.to_owned(),
        _ if n % 1_000 < 500 => format!(r#"{{"a": {n}, "b": 0}}"#),
        _ => format!(r#"{{"b": 0, "a": {n}}}"#),
    };
    desk.write("in/records", &(0..3_000).map(record).collect::<Vec<_>>().join("\n"));
    let stages = "
- {id: read, type: directory, settings: {directory: in, format: json, batch_size: 250}}
- {id: write, type: local_fs, inputs: [read], settings: {directory: out, format: delimited}}";
    desk.write("rows.yaml", &format!("format: 1\nname: Rows\nstages:{stages}"));
    let ran = desk.json(&["run", "rows.yaml", "--until-idle", "--state-dir", "state"]);
    assert_eq!(ran["records"], json!({ "input": 3_000, "output": 2_999, "error": 1 }));
    let rows = (0..3_000).filter(|&n| n != 1_234).fold("a,b\r\n".to_owned(), |rows, n| rows + &format!("{n},0\r\n"));
    assert!(std::fs::read_to_string(&desk.output_files()[0]).unwrap() == rows);
}

#[test]
fn a_whole_file_that_is_refused_outlives_the_deletion_of_its_source() {
    let desk = Desk::new();
    desk.write("in/a.txt", "new");
    desk.write("out/a.txt", "old");
    let stages = "
- {id: read, type: directory, settings: {directory: in, format: whole_file, after_reading: delete}}
- {id: write, type: local_fs, inputs: [read], settings: {directory: out, format: whole_file}}";
    desk.write("move.yaml", &format!("format: 1\nname: Move\nstages:{stages}"));
    assert_eq!(desk.json(&["run", "move.yaml", "--until-idle", "--state-dir", "state"])["records"]["error"], 1);
    let folder = std::fs::read_dir(desk.path("state/errors/files")).unwrap().next().unwrap().unwrap().path();
    let contents = [folder.join("a.txt"), desk.path("out/a.txt")].map(|file| std::fs::read_to_string(file).unwrap());
    assert_eq!((contents, desk.path("in/a.txt").exists()), (["new", "old"].map(String::from), false));
}

#[test]
fn a_run_logs_its_alerts_and_refuses_a_fragment() {
    let desk = Desk::new();
    desk.copying(3, 0);
    let copy = std::fs::read_to_string(desk.path("copy.yaml")).unwrap();
    let rules = "rules:
  - {id: read, kind: metric, enabled: true, condition: '${value() > 2}', alert: '${value()} are in', settings: {metric: input_records}}
  - {id: odd, kind: drift, enabled: true, on: read, condition: '${drift:size(\"/id\", true)}'}";
    desk.write("watched.yaml", &format!("{copy}{rules}"));
    let answer = desk.run(&["run", "watched.yaml", "--until-idle", "--json"]);
    assert!(answer.err.contains("3 are in") && answer.err.contains("“odd” failed 3 times"), "{}", answer.err);
    let rules = &serde_json::from_str::<serde_json::Value>(&answer.out).unwrap()["rules"];
    assert_eq!((answer.code, &rules[0]["alert"]["text"]), (0, &json!("3 are in")));

    desk.write("fragment.yaml", &format!("{copy}kind: fragment"));
    let refused = desk.run(&["run", "fragment.yaml", "--until-idle"]);
    assert!(refused.code == 3 && refused.err.contains("A fragment cannot run by itself"), "{}", refused.err);
    desk.assert_copied(3);
}
