//! Provisioning agents, their deployments of engines, and what passes between an agent and the hub.

use std::collections::{BTreeMap, BTreeSet};

use millrace_model::EngineType;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use crate::{Named, Presence};

pub const MAX_DEPLOYMENT_ENGINES: u32 = 100;
/// The name of the engine's container, by which an override finds it.
pub const ENGINE_CONTAINER: &str = "engine";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewAgent {
    pub name: String,
}

#[derive(Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct AgentToken {
    /// The agent's.
    pub id: String,
    /// Shown this once. The hub keeps only its hash.
    pub token: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Agent {
    pub id: String,
    pub name: String,
    pub is_online: bool,
    /// None until it has connected.
    pub last_seen_at: Option<i64>,
    #[serde(flatten)]
    pub profile: AgentProfile,
}

/// What an agent says about itself.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct AgentProfile {
    pub version: String,
    pub namespace: String,
    /// Why it cannot see the namespace. It does nothing meanwhile.
    pub trouble: Option<String>,
}

/// What each engine of a deployment is. Changing any of it replaces them all.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct EngineSpec {
    pub engine_type: EngineType,
    pub image: String,
    pub labels: Vec<String>,
    /// The only built-in stage libraries that it has. With none, it has the usual ones.
    pub libraries: Vec<String>,
    /// Thousandths of a core, both requested and the limit.
    pub cpu_millis: Option<u32>,
    /// Both requested and the limit.
    pub memory_mib: Option<u32>,
    /// A part of a Pod template, as YAML, which is merged into the one that the agent makes.
    pub pod_override: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewDeployment {
    pub name: String,
    /// The id of the agent that runs it.
    pub agent: String,
    /// How many engines it has while it is started.
    pub count: u32,
    pub spec: EngineSpec,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct DeploymentScale {
    pub count: u32,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Deployment {
    pub id: String,
    pub name: String,
    /// None if it is not shared with the caller.
    pub agent: Option<Named>,
    pub count: u32,
    pub spec: EngineSpec,
    /// Counts the specs that it has had, from 1.
    pub revision: u32,
    pub status: DeploymentStatus,
    /// What holds it up, beside the troubles of single Pods.
    pub trouble: Option<String>,
    pub pods: Vec<DeploymentPod>,
}

impl Deployment {
    pub fn is_started(&self) -> bool {
        !matches!(self.status, DeploymentStatus::Stopping | DeploymentStatus::Stopped)
    }

    /// How many of its engines take jobs.
    pub fn ready(&self) -> usize {
        self.pods.iter().filter(|pod| pod.state == PodState::Running).count()
    }

    /// Its own, or else that of a Pod.
    pub fn first_trouble(&self) -> Option<&String> {
        self.trouble.iter().chain(self.pods.iter().flat_map(|pod| &pod.trouble)).next()
    }

    /// How many jobs keep engines from leaving.
    pub fn awaited_jobs(&self) -> usize {
        let draining = self.pods.iter().filter(|pod| pod.state == PodState::Draining);
        draining.flat_map(|pod| &pod.engine).map(|engine| engine.active_jobs as usize).sum()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum DeploymentStatus {
    Stopped,
    /// It has more or fewer engines online than it should.
    Scaling,
    /// It still has Pods of an earlier revision.
    Upgrading,
    Running,
    Stopping,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct DeploymentPod {
    pub name: String,
    pub revision: u32,
    pub state: PodState,
    /// Why it does not start, in Kubernetes' words.
    pub trouble: Option<String>,
    pub engine: Option<PodEngine>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum PodState {
    /// Its engine is not online.
    Starting,
    Running,
    /// It goes once its jobs have left.
    Draining,
    Leaving,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct PodEngine {
    pub id: String,
    pub presence: Presence,
    pub active_jobs: u32,
}

/// What an agent sends each second.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct AgentReport {
    /// Tells this process from another with the same token.
    pub instance: String,
    pub profile: AgentProfile,
    /// By the id of a deployment. One that is left out has no Pods, unless the profile has a trouble.
    pub deployments: BTreeMap<String, Observation>,
}

/// What Kubernetes has of a deployment.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Observation {
    pub pods: Vec<ObservedPod>,
    /// Why Kubernetes refuses the agent's objects, or their Pods.
    pub trouble: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct ObservedPod {
    pub name: String,
    pub revision: u32,
    pub is_terminating: bool,
    pub trouble: Option<String>,
}

/// All that should be in an agent's namespace. It deletes whatever else it has made.
#[derive(Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct AgentOrders {
    /// The agent's id, with which it labels what it makes.
    pub agent: String,
    pub workloads: Vec<Workload>,
}

/// One revision of a deployment: a Kubernetes Deployment and its Secret.
#[derive(Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct Workload {
    /// Of both objects.
    pub name: String,
    pub deployment: String,
    pub revision: u32,
    pub spec: EngineSpec,
    /// The spec's override, parsed.
    #[schema(value_type = Object)]
    pub pod_override: Value,
    /// What its engines enrol with.
    pub token: String,
    pub replicas: u32,
    /// The Pods to remove, which are not among the replicas.
    pub dismissed: BTreeSet<String>,
}

/// Asks for an engine token with a deployment's.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Enrolment {
    pub pod: String,
}
