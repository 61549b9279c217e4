//! The provisioning agent. Each second it tells a hub what Pods its namespace has, is told what it should have, and
//! closes the gap. It decides nothing, listens on no port, and does nothing while it cannot reach a hub.

mod cluster;
mod hub;
mod objects;
mod pods;
mod reconcile;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use millrace_protocol::{AgentProfile, AgentReport};
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;
use url::Url;

use crate::cluster::Cluster;
pub use crate::hub::enrol;
use crate::hub::{Failure, Hubs};
pub use crate::objects::ENGINE_TOKEN_VARIABLE;
use crate::reconcile::Reconciler;

const PAUSE: Duration = Duration::from_secs(1);

pub struct AgentConfig {
    /// One or more hubs that share a database. The engines are given the same.
    pub hubs: Vec<Url>,
    pub token: String,
    /// Without one, it uses the ServiceAccount of its own Pod.
    pub kubeconfig: Option<PathBuf>,
    /// Without one, that of its Pod or of the kubeconfig's context.
    pub namespace: Option<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum AgentError {
    #[error("this is not a Pod of a Kubernetes cluster; name a cluster with --kubeconfig")]
    NotInCluster,
    #[error("cannot use the Kubernetes configuration: {0}")]
    Kubernetes(String),
    #[error("cannot set up the HTTP client: {0}")]
    Client(reqwest::Error),
    #[error("no hub is named; name one with --hub")]
    NoHub,
    #[error("the hub refused the token: {0}")]
    Refused(String),
}

/// Works until `shutdown`, or until the hub refuses its token. Either way the engines run on.
pub async fn run(config: AgentConfig, shutdown: CancellationToken) -> Result<(), AgentError> {
    let cluster = Cluster::open(config.kubeconfig.as_deref(), config.namespace).await?;
    tracing::info!(namespace = cluster.namespace, "the agent is starting");
    let mut agent = Agent {
        hubs: Hubs::new(config.hubs.clone(), config.token)?,
        reconciler: Reconciler::new(config.hubs),
        cluster,
        instance: uuid::Uuid::new_v4().to_string(),
        id: None,
    };
    let work = async {
        loop {
            match agent.round().await {
                Ok(()) | Err(Failure::Passing) => sleep(PAUSE).await,
                Err(Failure::Refused(reason)) => return Err(AgentError::Refused(reason)),
            }
        }
    };
    shutdown.run_until_cancelled(work).await.unwrap_or(Ok(()))
}

struct Agent {
    hubs: Hubs,
    cluster: Cluster,
    reconciler: Reconciler,
    instance: String,
    /// What its objects are labelled with. The hub's first answer tells.
    id: Option<String>,
}

impl Agent {
    async fn round(&mut self) -> Result<(), Failure> {
        let inventory = match &self.id {
            Some(id) => self.cluster.inventory(id).await,
            None => Err("The agent is starting.".to_owned()),
        };
        let report = AgentReport {
            instance: self.instance.clone(),
            profile: AgentProfile {
                version: env!("CARGO_PKG_VERSION").to_owned(),
                namespace: self.cluster.namespace.clone(),
                trouble: inventory.as_ref().err().cloned(),
            },
            deployments: inventory.as_ref().map_or(BTreeMap::new(), |it| pods::observe(it, self.reconciler.refusals())),
        };
        let orders = self.hubs.sync(&report).await?;
        if let Ok(inventory) = &inventory {
            self.reconciler.obey(&self.cluster, &orders, inventory).await;
        }
        self.id = Some(orders.agent);
        Ok(())
    }
}
