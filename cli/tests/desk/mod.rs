//! Running the binary as its users do: real processes, on loopback, in a folder of their own.

#![allow(dead_code, reason = "each test binary uses a part of it")]

mod fleet;
pub mod rest;
pub mod site;

use std::fs;
use std::net::TcpStream;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU16, Ordering};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

/// What the processes of a desk wrote to standard error.
pub const LOG: &str = "processes.log";

/// A working folder, and the port of the hub that commands call.
pub struct Desk {
    pub dir: TempDir,
    pub port: String,
}

pub struct Answer {
    pub code: i32,
    pub out: String,
    pub err: String,
}

/// Killed when it is dropped.
pub struct Process(pub Child);

impl Desk {
    pub fn new() -> Self {
        Self { dir: TempDir::new().unwrap(), port: free_port() }
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }

    pub fn write(&self, name: &str, content: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_millrace"));
        let token = fs::read_to_string(self.path("hub/admin.token")).unwrap_or_else(|_| "none".into());
        command.args(args).current_dir(self.dir.path()).env("MILLRACE_URL", self.url()).env("MILLRACE_TOKEN", token);
        // Or it might find the login of whoever runs the tests.
        command.env("XDG_CONFIG_HOME", self.path("config"));
        command
    }

    pub fn run(&self, args: &[&str]) -> Answer {
        let output = self.command(args).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Answer { code: output.status.code().unwrap(), out: text(output.stdout), err: text(output.stderr) }
    }

    pub fn json(&self, args: &[&str]) -> Value {
        let answer = self.run(&[args, &["--json"]].concat());
        assert_eq!(answer.code, 0, "{args:?}: {}", answer.err);
        serde_json::from_str(&answer.out).unwrap()
    }

    pub fn spawn(&self, args: &[&str]) -> Process {
        self.launch(self.command(args))
    }

    pub fn launch(&self, mut command: Command) -> Process {
        let log = fs::File::options().create(true).append(true).open(self.path(LOG)).unwrap();
        Process(command.stdout(Stdio::null()).stderr(log).spawn().unwrap())
    }

    /// Writes `in/rows.csv` with ids from 0, and `copy.yaml`, which copies it to `out/` at this rate.
    pub fn copying(&self, rows: u64, rate: u64) {
        self.write("in/rows.csv", &(0..rows).fold("id\n".to_owned(), |text, id| text + &format!("{id}\n")));
        let (source, target) = (self.path("in"), self.path("out"));
        let pipeline = format!(
            "
format: 1
name: Copy
parameters: {{SOURCE: {source:?}}}
settings: {{rate_limit: {rate}}}
stages:
  - {{id: read, type: directory, settings: {{directory: '${{SOURCE}}'}}}}
  - {{id: write, type: local_fs, inputs: [read], settings: {{directory: {target:?}}}}}
"
        );
        self.write("copy.yaml", &pipeline);
    }

    pub fn output_files(&self) -> Vec<PathBuf> {
        fs::read_dir(self.path("out")).into_iter().flatten().map(|entry| entry.unwrap().path()).collect()
    }

    /// Counts whole lines, while a run may be writing.
    pub fn lines_written(&self) -> usize {
        self.output_files().iter().map(|file| fs::read_to_string(file).unwrap_or_default().matches('\n').count()).sum()
    }

    /// Asserts that every file is closed, and that together they hold each id below `rows` once.
    pub fn assert_copied(&self, rows: u64) {
        let mut ids = Vec::new();
        for file in self.output_files() {
            assert!(!file.file_name().unwrap().to_string_lossy().starts_with("_tmp_"), "{file:?} is still open");
            let id = |line: &str| {
                serde_json::from_str::<Value>(line).unwrap()["id"].as_str().unwrap().parse::<u64>().unwrap()
            };
            ids.extend(fs::read_to_string(file).unwrap().lines().map(id));
        }
        ids.sort_unstable();
        assert!(ids.iter().copied().eq(0..rows), "{} records were written for {rows}", ids.len());
    }
}

impl Drop for Desk {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", fs::read_to_string(self.path(LOG)).unwrap_or_default());
        }
    }
}

impl Process {
    pub fn signal(&self, name: &str) {
        assert!(Command::new("kill").args(["-s", name, &self.0.id().to_string()]).status().unwrap().success());
    }

    /// Sends SIGTERM, and gives the exit code.
    pub fn terminate(mut self) -> Option<i32> {
        self.signal("TERM");
        self.0.wait().unwrap().code()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// Below the range from which the kernel hands out ports, so that nobody takes that of a hub which is down.
pub fn free_port() -> String {
    static NEXT: LazyLock<AtomicU16> = LazyLock::new(|| fastrand::u16(10_000..19_000).into());
    let mut ports = std::iter::repeat_with(|| NEXT.fetch_add(1, Ordering::Relaxed));
    ports.find(|&port| TcpStream::connect(("127.0.0.1", port)).is_err()).unwrap().to_string()
}

pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !holds() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(100));
    }
}
