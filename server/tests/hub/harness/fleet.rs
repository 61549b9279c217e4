//! Further hubs on a world's database, and engines that are lost without a wait.

use millrace_protocol::link::HUB_LEASE_MILLIS;
use millrace_protocol::{Engine, Job, Presence};
use millrace_server::HubConfig;
use serde_json::json;

use super::{Client, Served, World, copying, eventually};

impl World {
    /// For a hub at `http://NAME.test` on the same database, with an empty data folder.
    pub fn config_beside(&self, name: &str) -> HubConfig {
        let data_dir = self.folder.path().join(name);
        std::fs::create_dir_all(&data_dir).unwrap();
        let own_file = || format!("sqlite://{}", self.config.data_dir.join("hub.db").display());
        let database = Some(self.database.configured_url().unwrap_or_else(own_file));
        let origins = vec![format!("http://{name}.test")];
        HubConfig { data_dir, database, origins, name: name.to_owned(), ..self.config.clone() }
    }

    /// Starts another hub on the same database, with a copy of the keys.
    pub async fn beside(&self, name: &str) -> Served {
        self.start_beside(self.config_beside(name)).await
    }

    pub async fn start_beside(&self, config: HubConfig) -> Served {
        std::fs::copy(self.config.data_dir.join("hub.key"), config.data_dir.join("hub.key")).unwrap();
        Served::start(config).await
    }

    /// Makes it seem that the engine was last heard this much earlier.
    pub async fn age_engine(&self, id: &str, millis: i64) {
        self.database
            .execute(&format!("UPDATE engines SET last_seen_at = last_seen_at - {millis} WHERE id = '{id}'"))
            .await;
    }

    /// Makes it seem that the hubs have been watching for this much longer.
    pub async fn age_hubs(&self, millis: i64) {
        self.database.execute(&format!("UPDATE hubs SET watching_since = watching_since - {millis}")).await;
    }

    /// Has the lease of an engine that has vanished or fallen silent run out, and waits until it is declared lost.
    pub async fn lose(&self, id: &str) {
        // A report that was under way, or a stall of the hub, undoes the ageing.
        eventually("the engine to be lost", async || {
            self.age_engine(id, HUB_LEASE_MILLIS).await;
            self.age_hubs(HUB_LEASE_MILLIS).await;
            tokio::time::sleep(std::time::Duration::from_millis(150)).await;
            self.admin.engine(id).await.presence == Presence::Lost
        })
        .await;
    }
}

impl Client {
    /// A new job's id. It fails over, and never runs twice.
    pub async fn failover_job(&self) -> String {
        let pipeline = self.published(&copying("Copy")).await;
        let job = json!({"name": "Nightly", "pipeline": pipeline, "failover": "never_twice"});
        self.post("/jobs", job).await.ok::<Job>().id
    }

    pub async fn engine(&self, id: &str) -> Engine {
        self.get(&format!("/engines/{id}")).await.ok()
    }

    pub async fn await_presence(&self, id: &str, presence: Presence) {
        eventually(&format!("the engine to be {presence:?}"), async || self.engine(id).await.presence == presence)
            .await;
    }
}
