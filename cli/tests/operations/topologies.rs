//! Topologies from the command line, and what each real connector says that it reads and writes.

use std::collections::BTreeMap;

use reqwest::Method;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::desk::{Desk, wait_until};

/// Pairs of stages. Their jobs are only ever created, and nothing is at their addresses.
const CASES: &str = include_str!("topologies.yaml");

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    writer: Side,
    reader: Side,
    /// Each as `NAME (DETAIL)`: the systems that the writer feeds and the reader reads, and then all others.
    #[serde(default)]
    between: Vec<String>,
    #[serde(default)]
    others: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Side {
    #[serde(rename = "type")]
    stage_type: String,
    #[serde(default)]
    settings: BTreeMap<String, Value>,
    /// If it has several.
    outputs: Option<Vec<String>>,
    /// The rest of its document.
    #[serde(default)]
    pipeline: BTreeMap<String, Value>,
}

fn job_of(desk: &Desk, name: &str, mut document: Value) -> String {
    (document["format"], document["name"]) = (json!(1), json!(name));
    desk.write("pipeline.json", &document.to_string());
    let imported = desk.json(&["pipeline", "import", "pipeline.json"]);
    let pipeline = imported[0]["id"].as_str().unwrap();
    desk.must(Method::POST, &format!("/pipelines/{pipeline}/versions"), &json!({"message": "First"}));
    desk.create(name, pipeline, json!({})).id
}

impl Side {
    fn document(&self, is_writer: bool) -> Value {
        let mut own = json!({"id": "own", "type": self.stage_type, "settings": self.settings});
        let mut document = json!(self.pipeline);
        let source = match self.pipeline.contains_key("engine") {
            true => json!({"id": "in", "type": "query_origin", "settings": {"query": "SELECT 1 AS id"}}),
            false => json!({"id": "in", "type": "dev_random_record"}),
        };
        let outputs = self.outputs.clone().unwrap_or_else(|| vec!["own".to_owned()]);
        let sink = json!({"id": "out", "type": "trash", "inputs": outputs});
        let is_lookup = self.stage_type.ends_with("_lookup");
        own["inputs"] = json!(Vec::from_iter((is_writer || is_lookup).then_some("in")));
        let stages = [(is_writer || is_lookup).then_some(source), Some(own), (!is_writer).then_some(sink)];
        document["stages"] = stages.into_iter().flatten().collect();
        document
    }
}

#[test]
fn each_connector_meets_its_counterpart() {
    let desk = Desk::in_memory();
    let _hub = desk.hub();
    for (name, case) in serde_saphyr::from_str::<BTreeMap<String, Case>>(CASES).unwrap() {
        println!("{name}");
        let writer = job_of(&desk, &format!("{name}: writer"), case.writer.document(true));
        let reader = job_of(&desk, &format!("{name}: reader"), case.reader.document(false));
        let map = desk.must(Method::POST, "/topology-proposals", &json!({"jobs": [writer, reader]}));
        assert!(!map.to_string().to_lowercase().contains("s3cret"), "{map}");
        let has_link = |from: &Value, to: &Value| {
            map["links"].as_array().unwrap().iter().any(|link| link["from"] == *from && link["to"] == *to)
        };
        let systems = map["nodes"].as_array().unwrap().iter().filter(|node| node["type"] == "system");
        let (between, others): (Vec<_>, _) =
            systems.partition(|it| has_link(&json!(writer), &it["id"]) && has_link(&it["id"], &json!(reader)));
        let words = |system: &Value| format!("{} ({})", system["name"], system["detail"]).replace('"', "");
        let found = [between, others].map(|systems| systems.into_iter().map(words).collect::<Vec<_>>());
        assert_eq!(found, [case.between, case.others], "{name}");
    }
}

#[test]
fn chained_jobs_are_mapped_run_and_traced_from_the_command_line() {
    let desk = Desk::in_memory();
    let (_hub, _engine) = (desk.hub(), desk.engine_named("east"));
    let folder = |name: &str| desk.path(name).display().to_string();
    let mover = |name: &str, from: &str, to: &str| {
        let reading =
            json!({"directory": folder(from), "format": "json", "allow_late_directory": true, "poll_seconds": 1});
        let writing = json!({"directory": folder(to), "format": "json", "max_records": 2});
        let stages = json!([
            {"id": "read", "type": "directory", "settings": reading},
            {"id": "write", "type": "local_fs", "inputs": ["read"], "settings": writing},
        ]);
        job_of(&desk, name, json!({"stages": stages}))
    };
    desk.write("in/orders.json", "{\"id\": 1}\n{\"id\": 2}\n");
    let (clean, load) = (mover("Clean", "in", "mid"), mover("Load", "mid", "out"));
    let topology = |arguments: &[&str]| desk.json(&[&["topology"], arguments].concat());
    assert_eq!(topology(&["propose"])[0]["name"], "Clean to Load");
    let created = topology(&["create", "--name", "Orders", "--job", &clean, "-m", "First"]);
    let id = created["id"].as_str().unwrap();
    topology(&["add-jobs", id, &load]);
    assert_eq!(topology(&["publish", id, "-m", "Second"])["version"], 2);
    assert_eq!(topology(&["history", id])[1]["message"], "First");

    assert_eq!(topology(&["start", id])[0]["job"]["name"], "Load");
    wait_until("both jobs have read the file", || topology(&["status", id])[1]["job"]["records"]["output"] == 2);
    assert_eq!(topology(&["stop", id])[0]["effect"], "done");

    let table = desk.run(&["topology", "downstream", &folder("in")]).out;
    let names: Vec<_> = table.lines().skip(1).filter_map(|line| line.split_whitespace().nth(2)).collect();
    assert_eq!(names, ["Clean", &folder("mid"), "Load", &folder("out")]);
    assert_eq!(topology(&["upstream", "Load", "--in", id])["reached"][1]["id"], clean);

    let renamed = topology(&["edit", id, r#"{"type": "rename", "system": "system-1", "name": "Staging"}"#]);
    assert!(renamed["map"].to_string().contains("Staging"));
    assert_eq!(desk.run(&["topology", "edit", id, "{}"]).code, 2);
    assert_eq!(topology(&["remove", id, &load])["map"]["nodes"].as_array().unwrap().len(), 3);
    assert_eq!(topology(&["restore", id, "1"])["map"], topology(&["show", id, "--version", "1"])["map"]);
    assert_eq!(topology(&["discard", id])["has_draft"], false);
    topology(&["delete", id]);
    assert_eq!(topology(&["list"]), json!([]));
}
