//! Faults in a file, by line and column.

use serde_json::json;

use crate::Desk;

const SOUND: &str = "\
format: 1
name: Orders
parameters: {FOLDER: in}
settings: {time_zone: UTC}
stages:
- id: orders
  type: directory
  settings:
    directory: ${FOLDER}
    order: timestamp
- id: sort
  type: fragment
  inputs: [orders]
  fragment:
    document:
      format: 1
      kind: fragment
      name: Sort
      stages:
      - id: by_size
        type: stream_selector
        settings:
          routes:
          - {output: large, condition: \"${record:exists('/a')}\"}
- id: keep
  type: trash
  inputs: [sort.by_size.large, sort.by_size.default]
";

#[test]
fn every_command_places_a_slip_and_suggests_the_name_meant() {
    let desk = Desk::new();
    desk.write("in/empty.csv", "");
    desk.write("a.yaml", SOUND);
    assert_eq!(desk.run(&["check", "a.yaml"]).out, "Orders: ready to run\n");
    for (right, wrong, code, place, advice) in [
        ("order: timestamp", "order: a: b", 1, "10:13", "in quotes"),
        ("inputs: [orders]", "input: [orders]", 1, "13:3", "mean `inputs`?"),
        (
            "    order: timestamp",
            "<<<<<<< HEAD\n    order: timestamp\n=======\n>>>>>>> topic",
            1,
            "10:1",
            "conflict markers",
        ),
        ("type: directory", "type: directroy", 3, "7:9", "mean `directory`?"),
        ("order: timestamp", "ordre: timestamp", 3, "10:5", "mean `order`?"),
        ("order: timestamp", "order: timestmap", 3, "10:12", "mean `timestamp`?"),
        ("${FOLDER}", "${FOLDRE}", 3, "9:16", "mean `FOLDER`?"),
        ("time_zone", "timezone", 3, "4:12", "mean `time_zone`?"),
        ("sort.by_size.default", "srot.by_size.default", 3, "27:32", "mean `sort`?"),
        ("inputs: [orders]", "inputs: [ordres]", 3, "13:12", "mean `orders`?"),
        ("record:exists", "record:exist", 3, "24:40", "mean `record:exists`?"),
        ("    directory: ${FOLDER}\n", "", 3, "8:3", "is required"),
    ] {
        desk.write("a.yaml", &SOUND.replace(right, wrong));
        for command in ["check", "preview", "run"] {
            let answer = desk.run(&[command, "a.yaml"]);
            let said = answer.out + &answer.err;
            let is_placed =
                said.lines().any(|line| line.contains(&format!(" a.yaml:{place}: ")) && line.contains(advice));
            assert!(answer.code == code && is_placed, "{command} with {wrong} gave {}: {said}", answer.code);
        }
    }
}

#[test]
fn a_file_saved_on_windows_has_the_same_places_also_in_json() {
    let desk = Desk::new();
    let text = format!("\u{feff}{}", SOUND.replace("order: timestamp", "order: timestmap").replace('\n', "\r\n"));
    for bytes in [text.clone().into_bytes(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        std::fs::write(desk.path("a.yaml"), bytes).unwrap();
        let checked: serde_json::Value = serde_json::from_str(&desk.run(&["check", "a.yaml", "--json"]).out).unwrap();
        let issue = &checked["pipelines"][0]["issues"][0];
        assert_eq!(json!([issue["field"], issue["line"], issue["column"]]), json!(["order", 10, 12]));
    }
}
