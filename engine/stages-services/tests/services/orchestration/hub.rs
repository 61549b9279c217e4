//! A real hub with one engine, which the tests that run at the same time share.

use std::fs;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use millrace_stage::{Json, json};
use millrace_trials::{free_port, until};
use reqwest::Method;
use tempfile::TempDir;

use crate::{block_on, web_client};

/// It reads two records, holds them for `PAUSE` ms, and finishes. With `NEED` naming no field, it fails.
const WORK: &str = r#"
format: 1
name: Work
parameters: {PAUSE: "0", NEED: /id, REGION: none, OTHER: none}
settings: {retry_attempts: 0}
stages:
  - {id: read, type: dev_raw_data, settings: {data: '{"id": 1} {"id": 2}', format: json, stop_at_end: true}}
  - {id: hold, type: delay, inputs: [read], settings: {delay_ms: "${PAUSE}"}}
  - {id: drop, type: trash, inputs: [hold], required_fields: ["${NEED}"], on_error: stop_pipeline}
"#;

pub struct Hub {
    pub port: u16,
    token: String,
    pipeline: String,
    _processes: [Process; 2],
    _folder: TempDir,
}

struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

fn millrace(folder: &Path, words: &str) -> Command {
    let mut command = Command::new(std::env::var("MILLRACE").expect("MILLRACE must name the millrace binary"));
    command.current_dir(folder).args(words.split(' ')).stdin(Stdio::null());
    command
}

impl Hub {
    pub fn shared() -> Arc<Self> {
        static RUNNING: Mutex<Weak<Hub>> = Mutex::new(Weak::new());
        let mut running = RUNNING.lock().unwrap_or_else(PoisonError::into_inner);
        let hub = running.upgrade().unwrap_or_else(|| Arc::new(Self::start()));
        *running = Arc::downgrade(&hub);
        hub
    }

    fn start() -> Self {
        let (folder, port) = (TempDir::new().unwrap(), free_port());
        let (path, url) = (folder.path(), format!("http://127.0.0.1:{port}"));
        let serve = |words: String| {
            Process(millrace(path, &words).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap())
        };
        let hub = serve(format!("hub --data-dir hub --port {port}"));
        let is_up = || block_on(async { web_client().get(format!("{url}/healthz")).send().await?.error_for_status() });
        until("the hub", || is_up().ok());
        let token = fs::read_to_string(path.join("hub/admin.token")).unwrap().trim().to_owned();
        let ask = |words: &str| {
            let output =
                millrace(path, words).env("MILLRACE_URL", &url).env("MILLRACE_TOKEN", &token).output().unwrap();
            assert!(output.status.success(), "{output:?}");
            serde_json::from_slice(&output.stdout).unwrap_or(Json::Null)
        };
        let text = |value: &Json| value.as_str().unwrap().to_owned();
        let (pass, own_port) = (text(&ask("token create --engine --json")["token"]), free_port());
        let engine = serve(format!("engine --hub {url} --token {pass} --name one --port {own_port} --data-dir engine"));
        fs::write(path.join("work.yaml"), WORK).unwrap();
        let pipeline = text(&ask("pipeline import work.yaml --json")[0]["id"]);
        ask(&format!("pipeline publish {pipeline} -m First"));
        Self { port, token, pipeline, _processes: [engine, hub], _folder: folder }
    }

    /// A stage's settings for reaching it on this port.
    pub fn login_at(&self, port: u16) -> Json {
        json!({"url": format!("http://127.0.0.1:{port}"), "token": self.token})
    }

    pub fn login(&self) -> Json {
        self.login_at(self.port)
    }

    #[track_caller]
    pub fn call(&self, method: Method, path: &str, body: &Json) -> Json {
        let request = web_client().request(method, format!("http://127.0.0.1:{}/api/v1/{path}", self.port));
        let response = block_on(async { request.bearer_auth(&self.token).json(body).send().await }).unwrap();
        let (status, answer) = (response.status(), block_on(response.json()).unwrap_or(Json::Null));
        assert!(status.is_success(), "{path}: {answer}");
        answer
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Json {
        self.call(Method::GET, path, &Json::Null)
    }

    /// `what` is `jobs` or `templates`. It gives the id.
    pub fn create(&self, what: &str, name: &str, parameters: Json) -> String {
        let new = json!({"name": name, "pipeline": self.pipeline, "parameters": parameters});
        self.call(Method::POST, what, &new)["id"].as_str().unwrap().to_owned()
    }

    pub fn runs(&self, job: &str) -> i64 {
        self.get(&format!("jobs/{job}"))["run_count"].as_i64().unwrap()
    }

    pub fn until_status(&self, job: &str, status: &str) {
        until(status, || (self.get(&format!("jobs/{job}"))["status"] == status).then_some(()));
    }

    /// Ends a run that would take an hour.
    pub fn stop(&self, job: &str) {
        self.call(Method::POST, &format!("jobs/{job}/stop"), &Json::Null);
        self.until_status(job, "INACTIVE");
    }
}
