//! Replaying error records, and logs, with a real hub and an engine that is killed.

use std::fs;

use millrace_model::Pipeline;
use reqwest::Method;
use serde_json::{Value, json};

use crate::{Desk, wait_until};

const SECRET: &str = "t0p-s3cret";
const ROWS: u64 = 600;

impl Desk {
    /// Copies `in` to the folder that a secret parameter names, by way of these settings of its destination.
    fn version(&self, rate: u64, gate: &str) -> String {
        let (source, target) = (self.path("in"), self.path("${API_TOKEN}"));
        format!(
            "
format: 1
name: Copy
parameters: {{API_TOKEN: unused}}
settings: {{rate_limit: {rate}}}
stages:
  - {{id: read, type: directory, settings: {{directory: {source:?}}}}}
  - {{id: hold, type: dev_fault, inputs: [read], settings: {{fault: hang, while_exists: {:?}}}}}
  - {{id: write, type: local_fs, inputs: [hold], settings: {{directory: {target:?}}}, {gate}}}
",
            self.path("hang")
        )
    }

    /// Gives the new version's id.
    fn publish_next(&self, job: &str, yaml: &str) -> Value {
        let pipeline = self.ask_hub(Method::GET, &format!("/jobs/{job}"), &Value::Null)["pipeline"]["id"].clone();
        let route = format!("/pipelines/{}", pipeline.as_str().unwrap());
        let revision = self.ask_hub(Method::GET, &route, &Value::Null)["revision"].clone();
        let draft = json!({"revision": revision, "document": Pipeline::from_text(yaml).unwrap()});
        self.ask_hub(Method::PUT, &format!("{route}/draft"), &draft);
        self.ask_hub(Method::POST, &format!("{route}/versions"), &json!({"message": "Mended"}))["id"].clone()
    }
}

#[test]
fn a_replay_that_a_crash_cuts_short_writes_each_record_once_and_is_logged_without_its_secret() {
    let desk = Desk::new();
    desk.copying(ROWS, 0);
    desk.write("copy.yaml", &desk.version(0, "required_fields: [/missing]"));
    fs::create_dir(desk.path("out")).unwrap();
    std::os::unix::fs::symlink(desk.path("out"), desk.path(SECRET)).unwrap();
    let (_hub, token) = (desk.hub(), desk.engine_token());
    let engine = desk.engine(&token);
    let job = desk.start_job(&["--param", &format!("API_TOKEN={SECRET}")]);
    wait_until("every record has failed", || desk.records_read(&job) == ROWS);
    desk.json(&["job", "stop", &job]);
    desk.wait_until_inactive(&job);

    let version = desk.publish_next(&job, &desk.version(150, ""));
    let (monitor, replayer) =
        (json!({"allow": "monitor", "job": job}), json!({"allow": "replay", "job": job, "version": version}));
    let route = format!("/jobs/{job}/replays");
    let replay = |grant| desk.ask_engine(grant, Method::POST, &route, &json!({"filter": {}}));
    let latest = || desk.ask_engine(&monitor, Method::GET, &route, &Value::Null).1[0].clone();
    assert_eq!(replay(&monitor).0, 403);

    // One that hangs can be stopped, and has then replayed nothing.
    desk.write("hang", "");
    assert_eq!((replay(&replayer).0, &replay(&replayer).1["code"]), (201, &json!("replay_under_way")));
    assert_eq!(desk.ask_engine(&replayer, Method::POST, &format!("{route}/stop"), &Value::Null).0, 204);
    assert_eq!((&latest()["outcome"]["type"], &latest()["done"]), (&json!("stopped"), &json!(0)));
    fs::remove_file(desk.path("hang")).unwrap();

    assert_eq!(replay(&replayer).1["chosen"], ROWS);
    wait_until("some are written", || desk.lines_written() >= 150);
    drop(engine);
    let _engine = desk.engine(&token);
    let logged = |search: &str| {
        let page = desk.ask_hub(Method::GET, &format!("/jobs/{job}/log?search={search}"), &Value::Null);
        page["lines"].as_array().unwrap().iter().map(|line| line["message"].to_string()).collect::<String>()
    };
    wait_until("its end is logged", || logged("Replay+2").contains("Finished: 600 read, 600 written"));
    wait_until("it has ended", || latest()["outcome"]["type"] == "finished");
    desk.assert_copied(ROWS);
    assert_eq!(replay(&replayer).1["code"], "nothing_to_replay");
    assert!(logged("Closed").contains("/[secret]/") && logged(SECRET).is_empty(), "{}", logged(""));
}
