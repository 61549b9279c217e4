//! A PostgreSQL of the test's own, which it may crash.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

use crate::{Process, free_port, wait_until};

pub struct Postgres {
    server: Option<Process>,
    programs: PathBuf,
    folder: TempDir,
    port: String,
    /// PostgreSQL refuses to run as root.
    is_root: bool,
}

impl Postgres {
    pub fn new() -> Self {
        let versions = fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
        let programs =
            versions.map(|version| version.path().join("bin")).filter(|bin| bin.join("initdb").exists()).max();
        let programs = programs.expect("this test needs Debian's postgresql, which `scripts/services true` installs");
        // Not under TMPDIR, which the postgres user may be unable to enter.
        let folder = TempDir::with_prefix_in("millrace-postgres-", "/tmp").unwrap();
        let is_root = folder.path().metadata().unwrap().uid() == 0;
        assert!(!is_root || Command::new("chown").arg("postgres").arg(folder.path()).status().unwrap().success());
        let mut postgres = Self { server: None, programs, folder, port: free_port(), is_root };
        let options = ["-U", "millrace", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"];
        assert!(postgres.command("initdb").args(options).status().unwrap().success(), "initdb failed");
        postgres.start();
        postgres
    }

    pub fn url(&self) -> String {
        format!("postgres://millrace@127.0.0.1:{}/postgres", self.port)
    }

    pub fn start(&mut self) {
        let mut command = self.command("postgres");
        command.args(["-h", "127.0.0.1", "-p", &self.port, "-k", "", "-c", "fsync=off"]);
        self.server = Some(Process(command.spawn().unwrap()));
        let mut probe = self.command("pg_isready");
        probe.args(["-h", "127.0.0.1", "-p", &self.port, "-U", "millrace", "-d", "postgres"]);
        wait_until("PostgreSQL answers", || probe.status().unwrap().success());
    }

    /// It drops every connection, and has to recover when it starts.
    pub fn crash(&mut self) {
        if let Some(mut server) = self.server.take() {
            server.signal("QUIT");
            let _ = server.0.wait();
        }
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(if self.is_root { "setpriv" } else { "env" });
        if self.is_root {
            command.args(["--reuid", "postgres", "--regid", "postgres", "--init-groups"]);
        }
        command.arg(self.programs.join(program)).env("PGDATA", self.folder.path()).current_dir(Path::new("/"));
        command.stdout(Stdio::null()).stderr(Stdio::null());
        command
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.crash();
    }
}
