//! Alerts of a real engine's rules and stalls.

use std::fs;

use serde_json::{Value, json};

use crate::desk::site::{Job, Recipe};
use crate::desk::{Desk, wait_until};

const PLANTED: &str = "4111-planted-card";

fn await_alerts(desk: &Desk, what: &str, holds: impl Fn(&[Value]) -> bool) -> Vec<Value> {
    let mut alerts = Vec::new();
    wait_until(what, || {
        alerts = desk.get("/alerts")["items"].as_array().cloned().unwrap_or_default();
        holds(&alerts)
    });
    alerts
}

fn add_file(job: &Job, name: &str, content: &str) {
    fs::write(job.folder.join("in/draft"), content).unwrap();
    fs::rename(job.folder.join("in/draft"), job.folder.join("in").join(name)).unwrap();
}

#[test]
fn rules_alert_the_hub_without_a_record_s_values_and_again_once_acknowledged() {
    let desk = Desk::new();
    let (hub, _engine) = (desk.hub(), desk.engine_named("one"));
    let source = desk.path("cards/in");
    fs::create_dir_all(&source).unwrap();
    let pipeline = json!({
        "format": 1,
        "name": "Cards",
        "stages": [
            {"id": "read", "type": "directory", "settings": {"directory": source, "pattern": "*.csv"}},
            {"id": "bin", "type": "trash", "inputs": ["read"]},
        ],
        "rules": [
            {"id": "cards", "kind": "data", "enabled": true, "on": "read", "condition": "${record:value('/id') != 'x'}",
             "alert": "Card ${record:value('/id')} was seen. ${alert:info()}"},
            {"id": "columns", "kind": "drift", "enabled": true, "on": "read", "condition": "${drift:names('/', true)}"},
            {"id": "many", "kind": "metric", "enabled": true, "condition": "${value() > 1}", "alert": "${value()} were read.",
             "settings": {"metric": "input_records"}},
        ],
    });
    desk.write("copy.yaml", &pipeline.to_string());
    let job = Job { id: desk.start_job(&[]), folder: desk.path("cards") };
    add_file(&job, "1.csv", &format!("id\n{PLANTED}\n"));
    add_file(&job, "2.csv", &format!("id,{PLANTED}\nx,y\n"));

    let mut texts: Vec<_> = await_alerts(&desk, "each rule has alerted", |all| all.len() == 3)
        .iter()
        .map(|alert| format!("{}: {}", alert["kind"].as_str().unwrap(), alert["text"].as_str().unwrap()))
        .collect();
    texts.sort();
    let expected = [
        "data: Card … was seen. A record matched.",
        "drift: A record differed from the one before it.",
        "metric: 2 were read.",
    ];
    assert_eq!(texts, expected);

    assert_eq!(desk.json(&["alert", "acknowledge", "--all", "--kind", "data"])["acknowledged"], 1);
    let board = desk.path(&format!("one/jobs/{}/rules.json", job.id));
    wait_until("the engine has taken the alert down", || !fs::read_to_string(&board).unwrap().contains("was seen"));
    add_file(&job, "3.csv", &format!("id\n{PLANTED}\n"));
    await_alerts(&desk, "the data rule has alerted again", |all| all.len() == 4);
    assert_eq!(desk.json(&["alert", "list"]).as_array().unwrap().len(), 3);

    assert_eq!(hub.terminate(), Some(0));
    let files: Vec<_> =
        fs::read_dir(desk.path("hub")).unwrap().filter_map(|file| fs::read(file.unwrap().path()).ok()).collect();
    let is_stored = |text: &str| files.iter().any(|bytes| String::from_utf8_lossy(bytes).contains(text));
    assert!(is_stored("was seen") && !is_stored(PLANTED));
}

#[test]
fn a_job_that_hangs_in_a_stage_is_stalled_and_an_idle_one_is_not() {
    let desk = Desk::new();
    let _processes = (desk.hub(), desk.engine_named("one"));
    desk.json(&["alert", "settings", "--stalled-job", "5"]);
    desk.running("idle", "off", 0..3, &Recipe::default());
    let slow = Recipe { between: Some("type: delay, settings: {delay_ms: 12000}"), ..Recipe::default() };
    let job = desk.create("slow", &desk.publish("slow", &slow), json!({}));
    job.feed(0..3);
    desk.act(&job, "start");

    let alerts = await_alerts(&desk, "the stall is noticed", |all| !all.is_empty());
    assert_eq!((&alerts[0]["kind"], &alerts[0]["about"]["name"]), (&json!("stalled_job"), &json!("slow")));
    let alerts = await_alerts(&desk, "the batch gets through", |all| all[0]["state"] == "resolved");
    assert_eq!(alerts.len(), 1);
}
