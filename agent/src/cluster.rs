//! The one namespace that the agent works in.

use std::error::Error;
use std::path::Path;
use std::time::Duration;

use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::core::v1::{Pod, Secret};
use kube::api::ListParams;
use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::{Api, Client, Config};

use crate::AgentError;
use crate::objects::AGENT_LABEL;

/// Short enough that a cluster which hangs is reported before the agent is taken to be offline.
const PATIENCE: Option<Duration> = Some(Duration::from_secs(8));

pub struct Cluster {
    pub namespace: String,
    pub deployments: Api<Deployment>,
    pub secrets: Api<Secret>,
    pub pods: Api<Pod>,
}

/// What is in the namespace with the agent's label.
pub struct Inventory {
    pub deployments: Vec<Deployment>,
    pub pods: Vec<Pod>,
}

impl Cluster {
    /// It never picks up a kubeconfig by itself, whose current context might be any cluster.
    pub async fn open(kubeconfig: Option<&Path>, namespace: Option<String>) -> Result<Self, AgentError> {
        let unusable = |error: &dyn Error| AgentError::Kubernetes(error.to_string());
        let mut config = match kubeconfig {
            Some(path) => {
                let file = Kubeconfig::read_from(path).map_err(|error| unusable(&error))?;
                let config = Config::from_custom_kubeconfig(file, &KubeConfigOptions::default()).await;
                config.map_err(|error| unusable(&error))?
            }
            None if std::env::var_os("KUBERNETES_SERVICE_HOST").is_none() => return Err(AgentError::NotInCluster),
            None => Config::incluster().map_err(|error| unusable(&error))?,
        };
        (config.connect_timeout, config.read_timeout, config.write_timeout) = (PATIENCE, PATIENCE, PATIENCE);
        // The next round is the retry.
        config.default_retry = false;
        let namespace = namespace.unwrap_or_else(|| config.default_namespace.clone());
        let client = Client::try_from(config).map_err(|error| unusable(&error))?;
        Ok(Self {
            deployments: Api::namespaced(client.clone(), &namespace),
            secrets: Api::namespaced(client.clone(), &namespace),
            pods: Api::namespaced(client, &namespace),
            namespace,
        })
    }

    pub async fn inventory(&self, agent: &str) -> Result<Inventory, String> {
        let ours = ListParams::default().labels(&format!("{AGENT_LABEL}={agent}"));
        let (deployments, pods) = tokio::join!(self.deployments.list(&ours), self.pods.list(&ours));
        Ok(Inventory { deployments: deployments.map_err(explain)?.items, pods: pods.map_err(explain)?.items })
    }
}

pub fn explain(error: kube::Error) -> String {
    match error {
        kube::Error::Api(status) if matches!(status.code, 401 | 403) => {
            format!("Kubernetes refuses the agent: {}", status.message)
        }
        kube::Error::Api(status) => format!("Kubernetes refuses this: {}", status.message),
        other => format!("The agent cannot reach Kubernetes: {}", root_cause(&other)),
    }
}

pub fn root_cause(error: &dyn Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}
