//! Reading from Kubernetes' statuses which Pods there are, and why one does not start.

use std::collections::BTreeMap;

use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::core::v1::{ContainerStatus, Pod, PodStatus};
use kube::ResourceExt;
use millrace_protocol::{Observation, ObservedPod};

use crate::cluster::Inventory;
use crate::objects::{DEPLOYMENT_LABEL, REVISION_LABEL};

/// Reasons for waiting that are no trouble.
const UNDER_WAY: [&str; 2] = ["ContainerCreating", "PodInitializing"];

/// By deployment, as are the `refusals` that the agent has met.
pub fn observe(inventory: &Inventory, refusals: &BTreeMap<String, String>) -> BTreeMap<String, Observation> {
    let mut seen = BTreeMap::<String, Observation>::new();
    for pod in inventory.pods.iter().filter(|pod| !has_ended(pod)) {
        let Some(deployment) = pod.labels().get(DEPLOYMENT_LABEL) else { continue };
        seen.entry(deployment.clone()).or_default().pods.push(ObservedPod {
            name: pod.name_any(),
            revision: pod.labels().get(REVISION_LABEL).and_then(|text| text.parse().ok()).unwrap_or_default(),
            is_terminating: pod.metadata.deletion_timestamp.is_some(),
            trouble: pod.status.as_ref().and_then(trouble),
        });
    }
    let failures = inventory.deployments.iter().filter_map(replica_failure);
    for (deployment, reason) in failures.chain(refusals.clone()) {
        seen.entry(deployment).or_default().trouble = Some(reason);
    }
    seen
}

/// An evicted Pod's record stays, though another has taken its place.
fn has_ended(pod: &Pod) -> bool {
    matches!(pod.status.as_ref().and_then(|status| status.phase.as_deref()), Some("Failed" | "Succeeded"))
}

/// A Pod that a quota or an admission rule refuses is never made, so only its Deployment tells.
fn replica_failure(deployment: &Deployment) -> Option<(String, String)> {
    let mut conditions = deployment.status.iter().flat_map(|status| status.conditions.iter().flatten());
    let failure = conditions.find(|it| it.type_ == "ReplicaFailure" && it.status == "True")?;
    let reason = format!("Kubernetes refuses a Pod: {}", failure.message.as_ref()?);
    Some((deployment.labels().get(DEPLOYMENT_LABEL)?.clone(), reason))
}

fn trouble(status: &PodStatus) -> Option<String> {
    let unscheduled = status.conditions.iter().flatten().find(|it| it.type_ == "PodScheduled" && it.status == "False");
    let unscheduled = unscheduled.and_then(|it| Some(worded(it.reason.as_ref()?, it.message.as_deref())));
    let mut containers = [&status.init_container_statuses, &status.container_statuses].into_iter().flatten().flatten();
    unscheduled.or_else(|| containers.find_map(container_trouble))
}

fn container_trouble(container: &ContainerStatus) -> Option<String> {
    let waiting = container.state.as_ref()?.waiting.as_ref()?;
    let reason = waiting.reason.as_deref().filter(|reason| !UNDER_WAY.contains(reason))?;
    let ended = container.last_state.as_ref().and_then(|state| state.terminated.as_ref());
    let Some(ended) = ended.filter(|_| reason == "CrashLoopBackOff") else {
        return Some(worded(reason, waiting.message.as_deref()));
    };
    // The message is the end of the log, which may quote records. The reason for exiting does not.
    let last_words = ended.message.iter().flat_map(|log| log.lines()).rfind(|line| line.starts_with("error: "));
    let outcome = format!("{reason}: `{}` exits with code {}", container.name, ended.exit_code);
    Some(worded(&outcome, last_words.map(|line| &line["error: ".len()..]).or(ended.reason.as_deref())))
}

fn worded(reason: &str, message: Option<&str>) -> String {
    message.map_or_else(|| reason.to_owned(), |message| format!("{reason}: {message}"))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn of_container(waiting: Value, ended: Value) -> Option<String> {
        let container = json!({"name": "engine", "state": {"waiting": waiting}, "lastState": {"terminated": ended}});
        trouble(&serde_json::from_value(json!({"containerStatuses": [container]})).unwrap())
    }

    #[test]
    fn a_container_that_is_being_created_has_no_trouble() {
        assert_eq!(of_container(json!({"reason": "ContainerCreating"}), Value::Null), None);
    }

    #[test]
    fn a_crash_gives_its_cause_and_nothing_else_of_the_log() {
        let crash = |ended| of_container(json!({"reason": "CrashLoopBackOff"}), ended).unwrap();
        let told = crash(json!({"exitCode": 2, "reason": "Error", "message": "WARN card 4111\nerror: no library\n"}));
        assert_eq!(told, "CrashLoopBackOff: `engine` exits with code 2: no library");
        let killed = crash(json!({"exitCode": 137, "reason": "OOMKilled", "message": "WARN card 4111"}));
        assert_eq!(killed, "CrashLoopBackOff: `engine` exits with code 137: OOMKilled");
    }
}
