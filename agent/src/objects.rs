//! The Kubernetes objects of a workload.

use std::collections::BTreeMap;

use k8s_openapi::api::apps::v1::{Deployment, DeploymentSpec};
use k8s_openapi::api::core::v1::{PodTemplateSpec, Secret};
use k8s_openapi::{ByteString, DeepMerge};
use kube::Resource;
use kube::api::ObjectMeta;
use millrace_protocol::{ENGINE_CONTAINER, EngineSpec, Workload};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use url::Url;

pub const ENGINE_TOKEN_VARIABLE: &str = "MILLRACE_ENGINE_TOKEN";
pub const AGENT_LABEL: &str = "millrace/agent";
pub const DEPLOYMENT_LABEL: &str = "millrace/deployment";
pub const REVISION_LABEL: &str = "millrace/revision";

const TOKEN_KEY: &str = "token";
const PORT: u16 = 7401;
const HOME: &str = "/var/lib/millrace";

pub fn deployment(agent: &str, hubs: &[Url], workload: &Workload) -> Result<Deployment, String> {
    let labels = BTreeMap::from([
        (AGENT_LABEL.to_owned(), agent.to_owned()),
        (DEPLOYMENT_LABEL.to_owned(), workload.deployment.clone()),
        (REVISION_LABEL.to_owned(), workload.revision.to_string()),
    ]);
    let mut template: PodTemplateSpec = typed(&pod_template(hubs, workload))?;
    if !workload.pod_override.is_null() {
        template.merge_from(pod_override(&workload.pod_override)?);
    }
    template.metadata.get_or_insert_default().labels.get_or_insert_default().extend(labels.clone());
    let spec: DeploymentSpec = typed(&json!({
        "replicas": workload.replicas,
        "selector": {"matchLabels": labels},
        // Only an edit by somebody else starts a rollout. It is undone before that costs an engine.
        "strategy": {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": 1, "maxUnavailable": 0}},
        "minReadySeconds": 10,
        "revisionHistoryLimit": 0,
        "template": template,
    }))?;
    let metadata = ObjectMeta { name: Some(workload.name.clone()), labels: Some(labels), ..ObjectMeta::default() };
    Ok(Deployment { metadata, spec: Some(spec), status: None })
}

/// Kubernetes deletes it with its owner, so the agent needs no right to list or delete Secrets.
pub fn secret(workload: &Workload, owner: &Deployment) -> Secret {
    let metadata = ObjectMeta {
        name: Some(workload.name.clone()),
        owner_references: Some(owner.owner_ref(&()).into_iter().collect()),
        ..ObjectMeta::default()
    };
    let data = [(TOKEN_KEY.to_owned(), ByteString(workload.token.clone().into_bytes()))];
    Secret { metadata, data: Some(data.into()), ..Secret::default() }
}

/// It meets the `restricted` Pod Security Standard.
fn pod_template(hubs: &[Url], Workload { name, spec, .. }: &Workload) -> Value {
    let cpu = spec.cpu_millis.map(|millis| ("cpu", format!("{millis}m")));
    let memory = spec.memory_mib.map(|mib| ("memory", format!("{mib}Mi")));
    let resources: BTreeMap<_, _> = cpu.into_iter().chain(memory).collect();
    let state_key = json!({"name": "millrace-state-key", "key": "key", "optional": true});
    let engine = json!({
        "name": ENGINE_CONTAINER,
        "image": spec.image,
        "command": command(hubs, spec),
        "workingDir": HOME,
        "env": [
            {"name": "POD_NAME", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}},
            {"name": "POD_IP", "valueFrom": {"fieldRef": {"fieldPath": "status.podIP"}}},
            {"name": ENGINE_TOKEN_VARIABLE, "valueFrom": {"secretKeyRef": {"name": name, "key": TOKEN_KEY}}},
            {"name": "MILLRACE_STATE_KEY", "valueFrom": {"secretKeyRef": state_key}},
        ],
        "ports": [{"name": "api", "containerPort": PORT}],
        "readinessProbe": {"tcpSocket": {"port": "api"}},
        "resources": {"requests": resources, "limits": resources},
        "volumeMounts": [{"name": "data", "mountPath": HOME}, {"name": "tmp", "mountPath": "/tmp"}],
        "terminationMessagePolicy": "FallbackToLogsOnError",
        "securityContext": {
            "allowPrivilegeEscalation": false,
            "readOnlyRootFilesystem": true,
            "capabilities": {"drop": ["ALL"]},
        },
    });
    json!({
        "metadata": {"labels": {"app.kubernetes.io/name": "millrace", "app.kubernetes.io/component": "engine"}},
        "spec": {
            "automountServiceAccountToken": false,
            "enableServiceLinks": false,
            // An engine gives its jobs 20 seconds to stop, and then tells the hub.
            "terminationGracePeriodSeconds": 40,
            "securityContext": {"runAsNonRoot": true, "seccompProfile": {"type": "RuntimeDefault"}},
            "containers": [engine],
            "volumes": [{"name": "data", "emptyDir": {}}, {"name": "tmp", "emptyDir": {}}],
        },
    })
}

/// All of it is the container's `command`, which leaves `args` to an override.
fn command(hubs: &[Url], spec: &EngineSpec) -> Vec<String> {
    // Kubernetes would expand `$(NAME)` in a user's text.
    let option = |flag: &str, value: &str| format!("--{flag}={}", value.replace('$', "$$"));
    let fixed = ["millrace", "engine", "--enrol", "--name=$(POD_NAME)", "--bind=$(POD_IP)", "--data-dir=engine"];
    let mut command = Vec::from(fixed.map(str::to_owned));
    command.push(format!("--port={PORT}"));
    command.push(option("type", json!(spec.engine_type).as_str().unwrap_or_default()));
    command.extend(hubs.iter().map(|hub| option("hub", hub.as_str())));
    command.extend(spec.labels.iter().map(|label| option("label", label)));
    command.extend(spec.libraries.iter().map(|library| option("library", library)));
    command
}

/// Kubernetes' types drop what they do not know, and a misspelt setting must not pass for one that holds.
fn pod_override(given: &Value) -> Result<PodTemplateSpec, String> {
    let given = with_quantities_as_text(given.clone(), false);
    let template = typed(&given)?;
    match dropped(&given, &json!(template)) {
        Some(path) => Err(format!("The override has `{}`, which a Pod template does not.", &path[1..])),
        None => Ok(template),
    }
}

/// Kubernetes takes `cpu: 2` for `cpu: "2"`.
fn with_quantities_as_text(value: Value, holds_quantities: bool) -> Value {
    let member = |(key, value): (String, Value)| match value {
        Value::Number(number) if holds_quantities => (key, Value::String(number.to_string())),
        value => {
            let value = with_quantities_as_text(value, key == "limits" || key == "requests");
            (key, value)
        }
    };
    match value {
        Value::Object(members) => members.into_iter().map(member).collect(),
        Value::Array(items) => items.into_iter().map(|item| with_quantities_as_text(item, false)).collect(),
        other => other,
    }
}

/// The path of the first member of `given` that `kept` lacks.
fn dropped(given: &Value, kept: &Value) -> Option<String> {
    match given {
        Value::Null => None,
        _ if kept.is_null() => Some(String::new()),
        Value::Object(members) => {
            members.iter().find_map(|(key, value)| Some(format!(".{key}{}", dropped(value, &kept[key])?)))
        }
        Value::Array(items) => {
            items.iter().enumerate().find_map(|(at, item)| Some(format!("[{at}]{}", dropped(item, &kept[at])?)))
        }
        _ => None,
    }
}

fn typed<T: DeserializeOwned>(value: &Value) -> Result<T, String> {
    serde_path_to_error::deserialize(value).map_err(|error| format!("The Pod template is wrong at {error}."))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn template(spec: EngineSpec, pod_override: Value) -> Result<Value, String> {
        let workload = Workload { spec, pod_override, revision: 3, ..Workload::default() };
        deployment("agent", &[], &workload).map(|made| json!(made)["spec"]["template"].take())
    }

    #[test]
    fn an_override_is_merged_by_name_and_cannot_take_the_agents_labels() {
        let engine = json!({"name": "engine", "env": [{"name": "TZ"}], "resources": {"limits": {"cpu": 2}}});
        let given = json!({"metadata": {"labels": {REVISION_LABEL: "9"}}, "spec": {"containers": [engine]}});
        let merged = template(EngineSpec { memory_mib: Some(512), ..EngineSpec::default() }, given).unwrap();
        let [engine] = &merged["spec"]["containers"].as_array().unwrap()[..] else { panic!("{merged}") };
        assert_eq!(engine["env"].as_array().unwrap().len(), 5);
        assert_eq!(engine["resources"]["limits"], json!({"cpu": "2", "memory": "512Mi"}));
        assert_eq!(merged["metadata"]["labels"][REVISION_LABEL], "3");
    }

    #[test]
    fn a_fault_in_an_override_is_named_with_its_path() {
        let fault = |spec| template(EngineSpec::default(), json!({"spec": spec})).unwrap_err();
        assert!(fault(json!({"containers": [{"name": "engine", "arg": []}]})).contains("`spec.containers[0].arg`"));
        assert!(fault(json!({"hostNetwork": "often"})).contains("spec.hostNetwork"));
    }

    #[test]
    fn a_label_is_neither_an_option_nor_expanded() {
        let spec = EngineSpec { labels: vec!["--$(MILLRACE_ENGINE_TOKEN)".to_owned()], ..EngineSpec::default() };
        assert_eq!(command(&[], &spec).last().unwrap(), "--label=--$$(MILLRACE_ENGINE_TOKEN)");
    }
}
