//! Making the namespace hold what the hub has ordered, whoever has changed it meanwhile.

use std::collections::{BTreeMap, HashMap};

use k8s_openapi::api::apps::v1::{Deployment, DeploymentSpec};
use k8s_openapi::api::core::v1::{Pod, Secret};
use kube::ResourceExt;
use kube::api::{DeleteParams, ObjectMeta, Patch, PatchParams, PostParams};
use millrace_protocol::{AgentOrders, Workload};
use serde_json::json;
use url::Url;

use crate::cluster::{Cluster, Inventory, explain};
use crate::objects::{self, DEPLOYMENT_LABEL};

/// Of Pods that run, a ReplicaSet that shrinks removes the cheapest.
const DELETION_COST: &str = "controller.kubernetes.io/pod-deletion-cost";
const CHEAPEST: &str = "-2147483647";

pub struct Reconciler {
    hubs: Vec<Url>,
    /// By the name of a Deployment.
    written: HashMap<String, Written>,
    refusals: BTreeMap<String, String>,
}

/// Kubernetes fills in defaults, so drift is a difference from what it made of the agent's last write.
struct Written {
    sent: Option<DeploymentSpec>,
    stored: Option<DeploymentSpec>,
}

impl Reconciler {
    pub fn new(hubs: Vec<Url>) -> Self {
        Self { hubs, written: HashMap::new(), refusals: BTreeMap::new() }
    }

    /// What went wrong in the last round, by deployment.
    pub fn refusals(&self) -> &BTreeMap<String, String> {
        &self.refusals
    }

    pub async fn obey(&mut self, cluster: &Cluster, orders: &AgentOrders, inventory: &Inventory) {
        let is_ordered = |name: &str| orders.workloads.iter().any(|workload| workload.name == name);
        let mut refusals = BTreeMap::new();
        for workload in &orders.workloads {
            let dismissed = inventory.pods.iter().filter(|pod| workload.dismissed.contains(&pod.name_any()));
            let dismissed: Vec<_> = dismissed.filter(|pod| pod.metadata.deletion_timestamp.is_none()).collect();
            let outcome = match objects::deployment(&orders.agent, &self.hubs, workload) {
                Ok(wanted) => refusal(self.tend(cluster, workload, wanted, inventory, &dismissed).await),
                Err(fault) => Some(fault),
            };
            refusals.extend(outcome.map(|reason| (workload.deployment.clone(), reason)));
        }
        for spent in inventory.deployments.iter().filter(|found| !is_ordered(&found.name_any())) {
            let outcome = refusal(cluster.deployments.delete(&spent.name_any(), &DeleteParams::background()).await);
            refusals.extend(spent.labels().get(DEPLOYMENT_LABEL).cloned().zip(outcome));
        }
        for (deployment, reason) in refusals.iter().filter(|(id, reason)| self.refusals.get(*id) != Some(reason)) {
            tracing::warn!(deployment, reason, "cannot carry out an order");
        }
        self.written.retain(|name, _| is_ordered(name));
        self.refusals = refusals;
    }

    async fn tend(
        &mut self,
        cluster: &Cluster,
        workload: &Workload,
        mut wanted: Deployment,
        inventory: &Inventory,
        dismissed: &[&Pod],
    ) -> kube::Result<()> {
        let found = match inventory.deployments.iter().find(|found| found.name_any() == workload.name) {
            Some(found) => Some(found.clone()),
            // It may only have lost its labels.
            None => cluster.deployments.get_opt(&workload.name).await?,
        };
        // Pods are marked a round before the count drops, so that their ReplicaSet knows of the marks by then.
        if !dismissed.iter().all(|pod| is_marked(pod)) {
            let replicas = &mut wanted.spec.get_or_insert_default().replicas;
            *replicas = found.as_ref().and_then(|found| found.spec.as_ref()?.replicas).max(*replicas);
        }
        let deployment = self.keep_deployment(cluster, wanted, found).await?;
        keep_secret(cluster, objects::secret(workload, &deployment)).await?;
        for pod in dismissed {
            if !is_marked(pod) {
                let mark = Patch::Merge(json!({"metadata": {"annotations": {DELETION_COST: CHEAPEST}}}));
                cluster.pods.patch(&pod.name_any(), &PatchParams::default(), &mark).await?;
            } else if has_settled_at(&deployment, workload.replicas) {
                // The ReplicaSet has passed it over, for one that was not ready.
                cluster.pods.delete(&pod.name_any(), &DeleteParams::default()).await?;
            }
        }
        Ok(())
    }

    /// The whole spec is replaced, since a patch would leave what somebody has added.
    async fn keep_deployment(
        &mut self,
        cluster: &Cluster,
        wanted: Deployment,
        found: Option<Deployment>,
    ) -> kube::Result<Deployment> {
        let (name, sent, how) = (wanted.name_any(), wanted.spec.clone(), PostParams::default());
        let stored = match found {
            None => cluster.deployments.create(&how, &wanted).await?,
            Some(found) => {
                let mut mended = Deployment { spec: sent.clone(), ..found.clone() };
                mended.labels_mut().extend(wanted.labels().clone());
                let is_as_written = |last: &Written| last.sent == sent && last.stored == found.spec;
                if mended.labels() == found.labels() && self.written.get(&name).is_some_and(is_as_written) {
                    return Ok(found);
                }
                cluster.deployments.replace(&name, &how, &mended).await?
            }
        };
        tracing::info!(name, replicas = sent.as_ref().and_then(|spec| spec.replicas), "wrote a Deployment");
        self.written.insert(name, Written { sent, stored: stored.spec.clone() });
        Ok(stored)
    }
}

async fn keep_secret(cluster: &Cluster, wanted: Secret) -> kube::Result<()> {
    let (name, how) = (wanted.name_any(), PostParams::default());
    match cluster.secrets.get_opt(&name).await? {
        Some(found) if found.data == wanted.data && found.owner_references() == wanted.owner_references() => {
            return Ok(());
        }
        Some(found) => {
            let metadata = ObjectMeta { owner_references: wanted.metadata.owner_references, ..found.metadata };
            cluster.secrets.replace(&name, &how, &Secret { metadata, data: wanted.data, ..found }).await?
        }
        None => cluster.secrets.create(&how, &wanted).await?,
    };
    tracing::info!(name, "wrote a Secret");
    Ok(())
}

fn is_marked(pod: &Pod) -> bool {
    pod.annotations().get(DELETION_COST).is_some_and(|cost| cost == CHEAPEST)
}

fn has_settled_at(deployment: &Deployment, replicas: u32) -> bool {
    deployment.status.as_ref().is_some_and(|status| {
        status.observed_generation == deployment.metadata.generation && status.replicas == replicas.try_into().ok()
    })
}

/// Losing a race with a controller is no refusal: the next round starts from what that left.
fn refusal<T>(outcome: kube::Result<T>) -> Option<String> {
    match outcome.err()? {
        kube::Error::Api(status) if status.code == 409 => None,
        kube::Error::Api(status) if status.code == 404 && !status.message.starts_with("namespaces ") => None,
        error => Some(explain(error)),
    }
}
