//! A hub, an agent with the shipped rights, and one deployment.

use std::collections::BTreeSet;

use serde_json::Value;

use super::cluster::Cluster;
use super::kubelet::Kubelet;
use crate::desk::{Desk, Process, free_port, wait_until};

pub const AGENT_MANIFEST: &str = include_str!("../../../../deploy/agent.yaml");

/// The fields are dropped in this order.
pub struct Estate {
    pub agent: Option<Process>,
    _kubelet: Kubelet,
    _hub: Process,
    pub desk: Desk,
    pub cluster: Cluster,
    pub deployment: String,
    agent_token: String,
}

impl Estate {
    /// The deployment is created with `options`, and is stopped.
    pub fn new(namespace: &'static str, options: &[&str]) -> Self {
        let (desk, cluster) = (Desk::in_memory(), Cluster::new(namespace));
        cluster.apply(AGENT_MANIFEST);
        desk.write("kubeconfig", &cluster.agents_kubeconfig());
        let (hub, kubelet) = (desk.hub(), Kubelet::start(namespace, &desk.path("pods")));
        let agent = desk.json(&["deployment", "add-agent", "--name", "Test"]);
        let create = ["deployment", "create", "--name", "Night shift", "--agent", agent["id"].as_str().unwrap()];
        let deployment = text(&desk.json(&[&create, options].concat())["id"]);
        let agent_token = text(&agent["token"]);
        let mut estate = Self { agent: None, _kubelet: kubelet, _hub: hub, desk, cluster, deployment, agent_token };
        estate.start_agent();
        estate
    }

    pub fn start_agent(&mut self) {
        self.start_agent_via(&[self.desk.url()]);
    }

    /// The first hub that it tries is not there.
    pub fn restart_agent_with_a_dead_hub(&mut self) {
        self.agent = None;
        self.start_agent_via(&[format!("http://127.0.0.1:{}", free_port()), self.desk.url()]);
    }

    /// Runs a verb of `millrace deployment` on the deployment.
    pub fn order(&self, verb: &str, more: &[&str]) -> Value {
        self.desk.json(&[&["deployment", verb, &self.deployment], more].concat())
    }

    /// The same, until it has come true.
    pub fn settle(&self, verb: &str, more: &[&str]) -> Value {
        self.order(verb, &[more, &["--wait", "--timeout", "60"]].concat())
    }

    pub fn until(&self, what: &str, holds: impl Fn(&Value) -> bool) -> Value {
        let mut seen = Value::Null;
        wait_until(what, || {
            seen = self.shown();
            holds(&seen)
        });
        seen
    }

    /// Until the deployment or one of its Pods has a trouble with these words.
    pub fn until_told(&self, words: &str) {
        self.until(words, |it| {
            let mut all = it["pods"].as_array().unwrap().iter().chain([it]);
            all.any(|part| part["trouble"].as_str().is_some_and(|trouble| trouble.contains(words)))
        });
    }

    /// Asserts that Kubernetes' Pods and the hub's engines are the same, and gives their names.
    pub fn engines(&self) -> BTreeSet<String> {
        let engines =
            self.desk.get("/engines").as_array().unwrap().iter().map(|engine| text(&engine["name"])).collect();
        assert_eq!(self.pods(), engines);
        engines
    }

    pub fn pods(&self) -> BTreeSet<String> {
        self.cluster.list("pods").iter().map(|pod| text(&pod["metadata"]["name"])).collect()
    }

    fn shown(&self) -> Value {
        self.desk.get(&format!("/deployments/{}", self.deployment))
    }

    fn start_agent_via(&mut self, hubs: &[String]) {
        let mut command =
            self.desk.command(&["agent", "--kubeconfig=kubeconfig", "--namespace", self.cluster.namespace]);
        command.args(hubs.iter().flat_map(|hub| ["--hub", hub])).env("MILLRACE_AGENT_TOKEN", &self.agent_token);
        self.agent = Some(self.desk.launch(command));
    }
}

impl Drop for Estate {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{:#}", self.shown());
        }
    }
}

pub fn text(value: &Value) -> String {
    value.as_str().unwrap().to_owned()
}
