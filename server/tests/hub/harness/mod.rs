//! A running hub for each test, on a database of its own.

mod client;
mod database;
mod engine;
mod fleet;
mod people;
mod system;

use std::sync::Arc;
use std::time::Duration;

use axum::serve::ListenerExt;
use millrace_model::Pipeline;
use millrace_protocol::{CreatedToken, ImportReport, Job, JobStatus, Page, PipelineDetail, TrashEntry, User, Version};
use millrace_server::{Hub, HubConfig, StartError};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::net::TcpListener;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

pub use client::{Client, Reply, Socket};
pub use database::{Backend, Database};
pub use engine::{ScriptedEngine, checkpoint, counts, profile};
pub use people::{Person, choice};
pub use system::{computing, connecting, copying, moving, sending, server, uploading, using};

pub const EMAIL: &str = "admin@example.test";
pub const PASSWORD: &str = "correct horse battery";
/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

/// Makes a test on each database of every `async fn(World)` that it is given.
macro_rules! on_every_database {
    ($($test:ident),+ $(,)?) => {$(
        mod $test {
            use crate::harness::{Backend, World};

            #[tokio::test]
            async fn sqlite() {
                super::$test(World::on(Backend::Sqlite).await).await;
            }

            #[tokio::test]
            async fn postgres() {
                super::$test(World::on(Backend::Postgres).await).await;
            }

            #[tokio::test]
            async fn mariadb() {
                super::$test(World::on(Backend::Mariadb).await).await;
            }
        }
    )+};
}
pub(crate) use on_every_database;

pub struct World {
    pub hub: Hub,
    /// Calls with `admin.token`.
    pub admin: Client,
    pub config: HubConfig,
    pub database: Database,
    served: Served,
    folder: TempDir,
}

impl World {
    /// For what does not depend on the database.
    pub async fn new() -> Self {
        Self::on(Backend::Sqlite).await
    }

    pub async fn on(backend: Backend) -> Self {
        let folder = TempDir::new().unwrap();
        let data_dir = folder.path().join("hub");
        let database = Database::create(backend, &data_dir).await;
        let config = HubConfig {
            rotate_key: false,
            data_dir,
            database: database.configured_url(),
            origins: vec!["http://hub.test".into()],
            proxies: Vec::new(),
            name: "one".into(),
            influx: None,
            outbound: Default::default(),
        };
        Self::serve(config, database, folder).await
    }

    /// Stops the hub gracefully and starts it again, on another port.
    pub async fn restart(self) -> Self {
        self.served.stop().await;
        Self::serve(self.config, self.database, self.folder).await
    }

    /// Restarts the hub with the mail server of `scripts/services`, and with leave to call webhooks on 127.0.0.1.
    pub async fn with_outbound(mut self) -> Self {
        let port = std::env::var("MILLRACE_TEST_SMTP").expect("run this with scripts/services, for its mail server");
        self.config.outbound.smtp_url = Some(format!("smtp://127.0.0.1:{port}"));
        self.config.outbound.mail_from = Some("hub@millrace.test".into());
        self.config.outbound.webhook_allow = vec!["127.0.0.1".into()];
        self.restart().await
    }

    /// Restarts the hub, and runs the statement while it is stopped.
    pub async fn restart_after(self, sql: &str) -> Self {
        self.served.stop().await;
        self.database.execute(sql).await;
        Self::serve(self.config, self.database, self.folder).await
    }

    async fn serve(config: HubConfig, database: Database, folder: TempDir) -> Self {
        let served = Served::start(config.clone()).await;
        Self { hub: served.hub.clone(), admin: served.admin.clone(), config, database, served, folder }
    }

    pub fn stranger(&self) -> Client {
        self.admin.anonymous()
    }

    pub async fn setup_code(&self) -> String {
        let link = self.hub.setup_link().await.unwrap().unwrap();
        link.split_once("/setup#").unwrap().1.to_owned()
    }

    /// Sets the administrator up, and gives their signed-in browser.
    pub async fn browser(&self) -> Client {
        let setup =
            json!({"code": self.setup_code().await, "name": "First Admin", "email": EMAIL, "password": PASSWORD});
        let reply = self.stranger().post("/setup", setup).await;
        let browser = self.stranger().with_header("cookie", reply.cookie());
        assert_eq!(reply.ok::<User>().email, EMAIL);
        browser
    }
}

/// One running hub.
pub struct Served {
    pub hub: Hub,
    /// Calls with its own `admin.token`.
    pub admin: Client,
    shutdown: CancellationToken,
    server: JoinHandle<()>,
}

impl Served {
    pub async fn start(config: HubConfig) -> Self {
        let hub = open(config.clone()).await.unwrap();
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let token = std::fs::read_to_string(config.data_dir.join("admin.token")).unwrap();
        let admin = Client::new(listener.local_addr().unwrap()).with_token(token.trim());
        let shutdown = CancellationToken::new();
        let server = tokio::spawn({
            let (hub, shutdown) = (hub.clone(), shutdown.clone());
            async move {
                let listener = listener.tap_io(|connection| drop(connection.set_nodelay(true)));
                let service = hub.router().into_make_service_with_connect_info::<std::net::SocketAddr>();
                let http = axum::serve(listener, service).with_graceful_shutdown(shutdown.clone().cancelled_owned());
                tokio::join!(http.into_future(), hub.run(shutdown)).0.unwrap();
            }
        });
        Self { hub, admin, shutdown, server }
    }

    pub async fn stop(self) {
        self.shutdown.cancel();
        patiently("the hub to stop", self.server).await.unwrap();
    }
}

pub async fn open(config: HubConfig) -> Result<Hub, StartError> {
    Hub::open(config, Arc::new(system::FakeSystem::new())).await
}

/// The steps that tests take on their way to what they are about.
impl Client {
    pub async fn token(&self, kind: &str) -> CreatedToken {
        self.post("/tokens", json!({"name": "For a test", "kind": kind})).await.ok()
    }

    pub async fn import(&self, document: &Pipeline) -> String {
        self.post("/pipelines/import", json!([document])).await.ok::<ImportReport>().pipelines.remove(0).id
    }

    pub async fn pipeline(&self, id: &str) -> PipelineDetail {
        self.get(&format!("/pipelines/{id}")).await.ok()
    }

    pub async fn save(&self, id: &str, revision: i64, document: &Pipeline) -> Reply {
        self.put(&format!("/pipelines/{id}/draft"), json!({"revision": revision, "document": document})).await
    }

    /// Saves over whatever the working copy is.
    pub async fn edit(&self, id: &str, document: &Pipeline) -> PipelineDetail {
        self.save(id, self.pipeline(id).await.revision, document).await.ok()
    }

    /// Edits and publishes.
    pub async fn revise(&self, id: &str, document: &Pipeline) -> Version {
        self.edit(id, document).await;
        self.publish(id).await.ok()
    }

    pub async fn versions(&self, id: &str) -> Vec<Version> {
        self.get(&format!("/pipelines/{id}/versions")).await.ok()
    }

    pub async fn trash(&self) -> Vec<TrashEntry> {
        self.get("/trash").await.ok::<Page<TrashEntry>>().items
    }

    pub async fn restore(&self, entry: &TrashEntry) -> Reply {
        self.post(&format!("/trash/{}/restore", entry.id), Value::Null).await
    }

    pub async fn publish(&self, id: &str) -> Reply {
        self.post(&format!("/pipelines/{id}/versions"), json!({"message": "Ready"})).await
    }

    /// Imports and publishes.
    pub async fn published(&self, document: &Pipeline) -> String {
        let id = self.import(document).await;
        self.publish(&id).await.ok::<Version>();
        id
    }

    /// A new job's id, for a pipeline that copies files.
    pub async fn new_job(&self, labels: &[&str]) -> String {
        let pipeline = self.published(&copying("Copy")).await;
        self.post("/jobs", json!({"name": "Nightly", "pipeline": pipeline, "labels": labels})).await.ok::<Job>().id
    }

    pub async fn job(&self, id: &str) -> Job {
        self.get(&format!("/jobs/{id}")).await.ok()
    }

    /// The verb is the path of a `JobAction`.
    pub async fn command(&self, id: &str, verb: &str) -> Reply {
        self.post(&format!("/jobs/{id}/{verb}"), Value::Null).await
    }

    pub async fn start(&self, id: &str) -> Job {
        let job: Job = self.command(id, "start").await.ok();
        assert!(matches!(job.status, JobStatus::Activating | JobStatus::Active));
        job
    }

    /// Waits until the job's problem holds this text.
    pub async fn await_problem(&self, id: &str, part: &str) {
        eventually(part, async || self.job(id).await.problem.is_some_and(|problem| problem.message.contains(part)))
            .await;
    }
}

pub async fn patiently<T>(what: &str, work: impl Future<Output = T>) -> T {
    tokio::time::timeout(PATIENCE, work).await.unwrap_or_else(|_| panic!("waited in vain for {what}"))
}

pub async fn eventually(what: &str, holds: impl AsyncFn() -> bool) {
    patiently(what, async {
        while !holds().await {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    })
    .await;
}
