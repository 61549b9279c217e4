//! A desk's hub, its engine and its one job.

use reqwest::Method;
use serde_json::Value;

use super::{Desk, Process, wait_until};

impl Desk {
    pub fn hub(&self) -> Process {
        self.hub_with(&[])
    }

    pub fn hub_with(&self, options: &[&str]) -> Process {
        let hub = self.spawn(&[&["hub", "--data-dir", "hub", "--port", &self.port], options].concat());
        wait_until("the hub answers", || self.call_hub(Method::GET, "/jobs", &Value::Null).0 == 200);
        hub
    }

    pub fn engine_token(&self) -> String {
        self.json(&["token", "create", "--engine"])["token"].as_str().unwrap().to_owned()
    }

    pub fn engine(&self, token: &str) -> Process {
        self.spawn(&["engine", "--hub", &self.url(), "--token", token, "--name", "one", "--data-dir", "engine"])
    }

    /// Imports, publishes and starts `copy.yaml`, and gives the job's id.
    pub fn start_job(&self, options: &[&str]) -> String {
        let id = |value: &Value| value["id"].as_str().unwrap().to_owned();
        let pipeline = id(&self.json(&["pipeline", "import", "copy.yaml"])[0]);
        self.json(&["pipeline", "publish", &pipeline, "-m", "First"]);
        let job = id(&self.json(&[&["job", "create", "--pipeline", &pipeline, "--name", "Copy"], options].concat()));
        self.json(&["job", "start", &job]);
        job
    }

    pub fn status(&self, job: &str) -> Value {
        self.json(&["job", "status", job])
    }

    pub fn records_read(&self, job: &str) -> u64 {
        self.status(job)["records"]["input"].as_u64().unwrap()
    }

    pub fn wait_until_inactive(&self, job: &str) {
        wait_until("the job is inactive", || self.status(job)["status"] == "INACTIVE");
    }
}
