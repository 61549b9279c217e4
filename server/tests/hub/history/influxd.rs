//! A real InfluxDB for one test, which may kill it and start it again.

use std::net::TcpListener;
use std::process::{Child, Command, Stdio};

use millrace_server::{InfluxConfig, InfluxLogin};
use serde_json::Value;
use tempfile::TempDir;

use crate::harness::eventually;

const USER: &str = "hub";
pub const PASSWORD: &str = "p@ss:w/rd of Influx";

pub struct Influxd {
    process: Option<Child>,
    port: u16,
    http: reqwest::Client,
    folder: TempDir,
}

impl Influxd {
    /// It asks for a login, and has no database.
    pub async fn new() -> Self {
        // Below the range from which the kernel hands out ports, so that no client takes it during an outage.
        let mut ports = std::iter::repeat_with(|| 10_000 + (uuid::Uuid::new_v4().as_u128() % 10_000) as u16);
        let port = ports.find(|port| TcpListener::bind(("127.0.0.1", *port)).is_ok()).unwrap();
        let folder = TempDir::new().unwrap();
        let settings = format!(
            "reporting-enabled = false\nbind-address = '127.0.0.1:0'\n[meta]\ndir = 'meta'\n\
             [data]\ndir = 'data'\nwal-dir = 'wal'\n[monitor]\nstore-enabled = false\n\
             [http]\nbind-address = '127.0.0.1:{port}'\nauth-enabled = true\n"
        );
        std::fs::write(folder.path().join("influx.conf"), settings).unwrap();
        let http = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
        let mut influxd = Self { process: None, port, http, folder };
        influxd.start().await;
        influxd.query("", &format!("CREATE USER {USER} WITH PASSWORD '{PASSWORD}' WITH ALL PRIVILEGES")).await;
        influxd
    }

    pub fn config(&self, database: &str, password: &str) -> InfluxConfig {
        let login = InfluxLogin::Password { user: USER.to_owned(), password: password.to_owned() };
        InfluxConfig { url: self.url("").parse().unwrap(), database: database.to_owned(), login: Some(login) }
    }

    pub async fn start(&mut self) {
        let mut command = Command::new("influxd");
        command.args(["-config", "influx.conf"]).current_dir(&self.folder).stdout(Stdio::null()).stderr(Stdio::null());
        self.process =
            Some(command.spawn().expect("influxd is missing; run the tests as `scripts/services cargo test`"));
        eventually("influxd to answer", async || self.http.get(self.url("ping")).send().await.is_ok()).await;
    }

    pub fn kill(&mut self) {
        if let Some(mut process) = self.process.take() {
            let _ = process.kill();
            let _ = process.wait();
        }
    }

    /// The first row that the statement gives, or null.
    pub async fn query(&self, database: &str, statement: &str) -> Value {
        let request = self.http.post(self.url("query")).basic_auth(USER, Some(PASSWORD));
        let response = request.query(&[("db", database), ("q", statement)]).send().await.unwrap();
        let answer: Value = response.error_for_status().unwrap().json().await.unwrap();
        answer["results"][0]["series"][0]["values"][0].clone()
    }

    pub async fn write(&self, database: &str, lines: String) {
        let request = self.http.post(self.url("write")).basic_auth(USER, Some(PASSWORD));
        let request = request.query(&[("db", database), ("precision", "ms")]).body(lines);
        request.send().await.unwrap().error_for_status().unwrap();
    }

    fn url(&self, route: &str) -> String {
        format!("http://127.0.0.1:{}/{route}", self.port)
    }
}

impl Drop for Influxd {
    fn drop(&mut self) {
        self.kill();
    }
}
