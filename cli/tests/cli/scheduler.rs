//! Schedules and sequences from the command line.

use serde_json::{Value, json};

use crate::{Desk, free_port, wait_until};

fn id(thing: &Value) -> String {
    thing["id"].as_str().unwrap().to_owned()
}

#[test]
fn a_sequence_is_run_and_scheduled() {
    let desk = Desk::new();
    let _up = desk.spawn(&["up", "--data-dir", "hub", "--port", &desk.port, "--engine-port", &free_port()]);
    wait_until("the hub answers", || desk.run(&["schedule", "list"]).code == 0);
    let stages = json!([
        {"id": "make", "type": "dev_data_generator", "settings": {"record_limit": 5, "fields": [{"name": "id", "type": "long_sequence"}]}},
        {"id": "bin", "type": "trash", "inputs": ["make"]},
    ]);
    desk.write("five.json", &json!({"format": 1, "name": "Five", "stages": stages}).to_string());
    let pipeline = id(&desk.json(&["pipeline", "import", "five.json"])[0]);
    desk.json(&["pipeline", "publish", &pipeline, "-m", "First"]);
    let job = |name, more: &[&str]| {
        id(&desk.json(&[&["job", "create", "--pipeline", &pipeline, "--name", name], more].concat()))
    };
    let (left, right, stuck) = (job("Left", &[]), job("Right", &[]), job("Stuck", &["--label", "nowhere"]));

    let create = ["sequence", "create", "--name", "Night", "--step", &format!("{left},{right}"), "--step", &left];
    assert_eq!(desk.run(&[&create[..], &["--ignore-error", "3"]].concat()).code, 2);
    let night = id(&desk.json(&[&create[..], &["--ignore-error", "2", "--limit", "90"]].concat()));
    let ended = desk.json(&["sequence", "start", &night, "--wait", "--timeout", "60"]);
    assert_eq!((&ended["run"]["status"], &ended["limit_minutes"]), (&json!("finished"), &json!(90)));
    assert_eq!([&ended["steps"][0]["ignore_error"], &ended["steps"][1]["ignore_error"]], [false, true]);
    assert_eq!(ended["run"]["steps"][0]["jobs"][1]["records"]["output"], 5);
    assert!(desk.run(&["sequence", "status", &night]).out.contains("step 2  Left  finished"));

    let never = id(&desk.json(&["sequence", "create", "--name", "Never", "--step", &stuck]));
    let impatient = desk.run(&["sequence", "start", &never, "--wait", "--timeout", "0"]);
    assert!(impatient.code == 1 && impatient.err.contains("run 1: running"), "{}", impatient.err);
    assert_eq!(desk.json(&["sequence", "stop", &never, "--wait"])["run"]["status"], "stopped");
    desk.json(&["sequence", "delete", &never]);
    assert_eq!(desk.json(&["sequence", "list"]).as_array().unwrap().len(), 1);

    let create = ["schedule", "create", "--name", "Mondays", "--start-sequence", &night, "--cron", "30 6 ? * 2"];
    assert_eq!(desk.run(&create).code, 2, "the dialect must be chosen");
    let wrong = desk.run(&[&create[..], &["--dialect", "standard"]].concat());
    assert!(wrong.code == 1 && wrong.err.contains("day-of-month field"), "{}", wrong.err);
    let options =
        ["--dialect", "control-hub", "--time-zone", "Asia/Tokyo", "--from", "2080-01-01", "--missed", "run-once"];
    let created = desk.json(&[&create[..], &options].concat());
    assert_eq!([&created["next"]["local"], &created["missed"]], ["Mon 2080-01-01 06:30 JST", "run_once"]);
    let schedule = id(&created);
    assert_eq!(desk.json(&["schedule", "pause", &schedule])["status"], "paused");
    assert!(desk.run(&["schedule", "list"]).out.contains("Start “Night”  30 6 ? * 2  paused"));
    assert!(desk.run(&["schedule", "resume", &schedule]).out.contains("At 06:30, on Monday (Asia/Tokyo)"));
    assert_eq!(desk.json(&["schedule", "history", &schedule]), json!([]));
    desk.json(&["schedule", "delete", &schedule]);
    assert_eq!(desk.json(&["schedule", "list"]), json!([]));
}
