//! Engines by name, and jobs that each copy numbered rows from a folder of their own to another.

use std::collections::BTreeMap;
use std::fs;
use std::ops::Range;
use std::path::PathBuf;

use reqwest::Method;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Desk, Process, free_port, wait_until};

/// Rows a second.
pub const RATE: u64 = 200;
/// More than any test gets through.
pub const ENDLESS: Range<u64> = 0..100_000;

/// What differs from a plain copy.
#[derive(Default)]
pub struct Recipe<'a> {
    /// Further settings of Directory, each after a comma.
    pub reading: &'a str,
    /// The same for Local FS.
    pub writing: &'a str,
    /// A stage to go between, without its id and inputs.
    pub between: Option<&'a str>,
    pub target: Option<&'a str>,
}

pub struct Job {
    pub id: String,
    pub folder: PathBuf,
}

impl Desk {
    /// Dozens of processes that each sync a busy disk several times a second would miss their leases.
    pub fn in_memory() -> Self {
        Self { dir: TempDir::new_in("/dev/shm").or_else(|_| TempDir::new()).unwrap(), port: free_port() }
    }

    /// Starts an engine, or starts it again, and waits until the hub has it.
    pub fn engine_named(&self, name: &str) -> Process {
        self.engine_via(name, &[self.url()])
    }

    /// Its data folder is its working folder too.
    pub fn engine_via(&self, name: &str, hubs: &[String]) -> Process {
        let token_file = format!("{name}/token");
        if !self.path(&token_file).exists() {
            self.write(&token_file, &self.engine_token());
        }
        let token = fs::read_to_string(self.path(&token_file)).unwrap();
        let mut command = self.command(&["engine", "--token", &token, "--name", name, "--data-dir", "."]);
        command.args(hubs.iter().flat_map(|hub| ["--hub", hub])).current_dir(self.path(name));
        let started = jiff::Timestamp::now().as_millisecond();
        let engine = self.launch(command);
        wait_until("the engine is online", || {
            let engine = self.engine_called(name);
            engine["presence"] == "online" && engine["last_seen_at"].as_i64() >= Some(started)
        });
        engine
    }

    pub fn get(&self, path: &str) -> Value {
        self.ask_hub(Method::GET, path, &Value::Null)
    }

    pub fn must(&self, method: Method, path: &str, body: &Value) -> Value {
        let (status, answer) = self.call_hub(method, path, body);
        assert!((200..300).contains(&status), "{path}: {status} {answer}");
        answer
    }

    pub fn engine_called(&self, name: &str) -> Value {
        let engines = self.get("/engines");
        let mut all = engines.get("items").unwrap_or(&engines).as_array().into_iter().flatten();
        all.find(|engine| engine["name"] == name).cloned().unwrap_or_default()
    }

    /// Publishes a pipeline that copies `NAME/in` to `NAME/out`, and gives its id.
    pub fn publish(&self, name: &str, recipe: &Recipe) -> String {
        let (source, target) = (self.path(name).join("in"), self.path(name).join("out"));
        let target = recipe.target.map_or(target, PathBuf::from);
        let (reading, writing, between) =
            (recipe.reading, recipe.writing, recipe.between.unwrap_or("type: dev_identity"));
        let pipeline = format!(
            "
format: 1
name: {name}
parameters: {{API_TOKEN: s3cret}}
settings: {{rate_limit: {RATE}}}
stages:
  - {{id: read, type: directory, settings: {{directory: {source:?}, pattern: '*.csv'{reading}}}}}
  - {{id: between, inputs: [read], {between}}}
  - {{id: write, type: local_fs, inputs: [between], settings: {{directory: {target:?}, idle_seconds: -1{writing}}}}}
"
        );
        self.write("next.yaml", &pipeline);
        fs::create_dir_all(source).unwrap();
        let id = self.json(&["pipeline", "import", "next.yaml"])[0]["id"].as_str().unwrap().to_owned();
        self.json(&["pipeline", "publish", &id, "-m", "First"]);
        id
    }

    pub fn create(&self, name: &str, pipeline: &str, mut settings: Value) -> Job {
        (settings["name"], settings["pipeline"]) = (json!(name), json!(pipeline));
        let id = self.must(Method::POST, "/jobs", &settings)["id"].as_str().unwrap().to_owned();
        Job { id, folder: self.path(name) }
    }

    /// Starts a job on these rows, and waits until the hub has a checkpoint with some.
    pub fn running(&self, name: &str, failover: &str, rows: Range<u64>, recipe: &Recipe) -> Job {
        let job = self.create(name, &self.publish(name, recipe), json!({"failover": failover}));
        job.feed(rows);
        self.act(&job, "start");
        wait_until("the hub has counts", || self.counted(&job) > 0);
        job
    }

    pub fn act(&self, job: &Job, action: &str) -> Value {
        self.must(Method::POST, &format!("/jobs/{}/{action}", job.id), &Value::Null)
    }

    /// Null while the hub is away.
    pub fn job(&self, job: &Job) -> Value {
        self.get(&format!("/jobs/{}", job.id))
    }

    pub fn counted(&self, job: &Job) -> u64 {
        self.job(job)["records"]["input"].as_u64().unwrap_or(0)
    }

    pub fn await_job(&self, job: &Job, what: &str, holds: impl Fn(&Value) -> bool) -> Value {
        let mut seen = Value::Null;
        wait_until(what, || {
            seen = self.job(job);
            holds(&seen)
        });
        seen
    }

    pub fn await_more(&self, job: &Job) {
        let counted = |job: &Value| job["records"]["input"].as_u64();
        let before = counted(&self.await_job(job, "the hub answers", |job| counted(job).is_some()));
        self.await_job(job, "the hub counts more records", |job| counted(job) > before);
    }

    pub fn await_running_on(&self, job: &Job, engine: &str) {
        let is_there = |job: &Value| job["instances"][0]["state"] == "running" && job["engines"][0]["name"] == engine;
        self.await_job(job, &format!("the job runs on {engine}"), is_there);
    }

    /// Until the engine has closed whatever it had left open.
    pub fn await_settled(&self, job: &Job, engine: &str) {
        let note = self.path(&format!("{engine}/jobs/{}/unsettled.json", job.id));
        wait_until("the engine has settled the job", || !note.exists());
    }

    /// Gives how many records the run has read.
    pub fn stop(&self, job: &Job) -> u64 {
        self.act(job, "stop");
        let stopped = self.await_job(job, "the job is inactive", |job| job["status"] == "INACTIVE");
        assert_eq!((&stopped["records"]["error"], &stopped["problem"]), (&json!(0), &Value::Null));
        stopped["records"]["input"].as_u64().unwrap()
    }

    /// Asserts too that each record that was counted is in a closed file, once.
    pub fn stop_and_audit(&self, job: &Job) {
        let counted = self.stop(job);
        job.assert_holds(0..counted);
    }
}

impl Job {
    /// Adds a file of these ids, all at once.
    pub fn feed(&self, ids: Range<u64>) {
        let (draft, name) = (self.folder.join("in/draft"), format!("in/{:06}.csv", ids.start));
        fs::write(&draft, ids.fold("id\n".to_owned(), |text, id| text + &format!("{id}\n"))).unwrap();
        fs::rename(draft, self.folder.join(name)).unwrap();
    }

    /// The content of each, by name.
    pub fn files(&self) -> BTreeMap<String, String> {
        let paths = fs::read_dir(self.folder.join("out")).into_iter().flatten().map(|entry| entry.unwrap().path());
        let read = |path: PathBuf| Some((path.file_name()?.to_str()?.to_owned(), fs::read_to_string(&path).ok()?));
        paths.filter_map(read).collect()
    }

    pub fn lines(&self) -> u64 {
        self.files().values().map(|content| content.matches('\n').count() as u64).sum()
    }

    /// In order. It fails on an open file or a torn line.
    pub fn ids(&self) -> Vec<u64> {
        let files = self.files();
        assert!(files.keys().all(|name| name.starts_with("part_")), "{:?}", files.keys());
        let id = |line| serde_json::from_str::<Value>(line).unwrap()["id"].as_str().unwrap().parse().unwrap();
        let mut ids: Vec<_> = files.values().flat_map(|content| content.lines()).map(id).collect();
        ids.sort_unstable();
        ids
    }

    pub fn assert_holds(&self, expected: Range<u64>) {
        let ids = self.ids();
        assert!(ids.iter().copied().eq(expected.clone()), "{} records were written for {expected:?}", ids.len());
    }
}
