//! The hub under test: a process of its own on loopback, and calls to its API.

use std::net::TcpListener;
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use millrace_protocol::{API, CreatedToken, ImportReport, Job};
use reqwest::RequestBuilder;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::process::{Child, Command};

const PATIENCE: Duration = Duration::from_secs(120);

pub struct Hub {
    pub pid: u32,
    pub address: String,
    token: String,
    http: reqwest::Client,
    command: Command,
    /// Killed when it is dropped.
    process: Child,
    _folder: TempDir,
}

impl Hub {
    /// Its warnings and errors go to our standard error.
    pub async fn start(millrace: &Path, database: &str) -> Result<Self> {
        #[expect(deprecated, reason = "ring is the one TLS provider that Millrace builds")]
        rustls::crypto::ring::default_provider().install_default().ok();
        let http = reqwest::Client::builder().no_proxy().tls_certs_only([]).timeout(PATIENCE).build()?;
        let (folder, address) = (TempDir::new()?, TcpListener::bind("127.0.0.1:0")?.local_addr()?);
        let mut command = Command::new(millrace);
        command.args(["hub", "--database", database, "--port", &address.port().to_string()]);
        command.arg("--data-dir").arg(folder.path()).env("MILLRACE_LOG", "warn").stdout(Stdio::null());
        let process =
            command.kill_on_drop(true).spawn().with_context(|| format!("cannot run {}", millrace.display()))?;
        let is_up = async || Ok(http.get(format!("http://{address}/healthz")).send().await.is_ok());
        wait_for("the hub to start", is_up).await?;
        let token = std::fs::read_to_string(folder.path().join("admin.token"))?.trim().to_owned();
        let pid = process.id().context("the hub has ended")?;
        Ok(Self { pid, address: address.to_string(), token, http, command, process, _folder: folder })
    }

    /// Kills it, and starts another after the outage.
    pub async fn restart(&mut self, outage: Duration) -> Result<()> {
        self.process.kill().await?;
        tokio::time::sleep(outage).await;
        self.process = self.command.spawn()?;
        self.pid = self.process.id().context("the hub has ended")?;
        Ok(())
    }

    pub async fn get<T: DeserializeOwned>(&self, route: &str) -> Result<T> {
        self.call(self.http.get(self.url(route))).await
    }

    /// Gives the id of a published pipeline of five stages.
    pub async fn publish(&self) -> Result<String> {
        let import = self.http.post(self.url("/pipelines/import")).body(include_str!("pipeline.yaml"));
        let id = self.call::<ImportReport>(import).await?.pipelines.pop().context("the pipeline was refused")?.id;
        self.post::<Value>(&format!("/pipelines/{id}/versions"), json!({"message": "First"})).await?;
        Ok(id)
    }

    pub async fn engine_token(&self) -> Result<String> {
        Ok(self.post::<CreatedToken>("/tokens", json!({"name": "Load", "kind": "engine"})).await?.token)
    }

    pub async fn create_job(&self, pipeline: &str, number: usize) -> Result<String> {
        let (name, tag) = (format!("Orders of shop {number}"), format!("shops/region-{}", number % 20));
        let job =
            json!({"name": name, "pipeline": pipeline, "tags": [tag], "labels": ["shops"], "failover": "never_twice"});
        Ok(self.post::<Job>("/jobs", job).await?.id)
    }

    pub async fn act(&self, job: &str, action: &str) -> Result<Job> {
        self.post(&format!("/jobs/{job}/{action}"), Value::Null).await
    }

    async fn post<T: DeserializeOwned>(&self, route: &str, body: Value) -> Result<T> {
        self.call(self.http.post(self.url(route)).json(&body)).await
    }

    async fn call<T: DeserializeOwned>(&self, request: RequestBuilder) -> Result<T> {
        let response = request.bearer_auth(&self.token).send().await?;
        let (url, status, body) = (response.url().clone(), response.status(), response.text().await?);
        ensure!(status.is_success(), "{url} answered {status}: {body}");
        Ok(serde_json::from_str(&body)?)
    }

    fn url(&self, route: &str) -> String {
        format!("http://{}{API}{route}", self.address)
    }
}

pub async fn wait_for(what: &str, holds: impl AsyncFn() -> Result<bool>) -> Result<()> {
    let deadline = Instant::now() + PATIENCE;
    while !holds().await? {
        ensure!(Instant::now() < deadline, "waited in vain for {what}");
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    Ok(())
}
