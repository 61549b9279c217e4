//! A hub in a folder of its own, driven by the command line.

use std::fs;
use std::net::TcpListener;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use tempfile::TempDir;

use crate::process::{Server, millrace};

pub struct Site {
    pub port: String,
    _hub: Server,
    folder: TempDir,
}

impl Site {
    pub fn start() -> Result<Self> {
        let folder = TempDir::new_in(env!("CARGO_TARGET_TMPDIR"))?;
        let port = TcpListener::bind("127.0.0.1:0")?.local_addr()?.port().to_string();
        let hub = Server(millrace(folder.path()).args(["hub", "--data-dir", "hub", "--port", &port]).spawn()?);
        let site = Self { port, _hub: hub, folder };
        wait_until(|| site.call(&["job", "list"]).is_ok())?;
        Ok(site)
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    /// Its data folder, which has its name, is its working folder too.
    pub fn engine(&self, name: &str, hub_url: &str) -> Result<Server> {
        let (token, folder) = (text(&self.call(&["token", "create", "--engine"])?["token"])?, self.folder().join(name));
        fs::create_dir_all(&folder)?;
        let arguments = ["engine", "--hub", hub_url, "--token", &token, "--name", name, "--data-dir", "."];
        Ok(Server(millrace(&folder).args(arguments).spawn()?))
    }

    /// Gives the pipeline's id.
    pub fn publish(&self, file: &str) -> Result<String> {
        let pipeline = text(&self.call(&["pipeline", "import", file])?[0]["id"])?;
        self.call(&["pipeline", "publish", &pipeline, "-m", "First"])?;
        Ok(pipeline)
    }

    /// Creates a job with these arguments, starts it and gives its id.
    pub fn start_job(&self, arguments: &[&str]) -> Result<String> {
        let job = text(&self.call(&[&["job", "create"], arguments].concat())?["id"])?;
        self.call(&["job", "start", &job])?;
        Ok(job)
    }

    pub fn call(&self, arguments: &[&str]) -> Result<Value> {
        let token = fs::read_to_string(self.folder().join("hub/admin.token"))?;
        let mut command = millrace(self.folder());
        let output = command.args(arguments).args(["--json", "--url", &self.url(), "--token", &token]).output()?;
        serde_json::from_slice(&output.stdout).with_context(|| format!("{arguments:?} failed"))
    }
}

pub fn wait_until(mut holds: impl FnMut() -> bool) -> Result<()> {
    let deadline = Instant::now() + Duration::from_secs(120);
    while !holds() {
        ensure!(Instant::now() < deadline, "gave up waiting");
        std::thread::sleep(Duration::from_millis(100));
    }
    Ok(())
}

fn text(value: &Value) -> Result<String> {
    value.as_str().map(str::to_owned).context("an unexpected answer")
}
