//! Stands in for the scheduler and a kubelet. It runs each Pod's command as a local process, on a loopback address of
//! its own, and never restarts one. It has the images named `millrace:…`, and its node has no labels.

use std::collections::HashMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::Method;
use serde_json::{Value, json};

use super::cluster::Cluster;
use crate::desk::Process;

const PAUSE: Duration = Duration::from_millis(200);

/// Its processes end when it is dropped.
pub struct Kubelet(Option<(Sender<()>, JoinHandle<()>)>);

struct Node {
    cluster: Cluster,
    folder: PathBuf,
    /// By Pod, with whether it has had its SIGTERM.
    running: HashMap<String, (Process, bool)>,
}

impl Kubelet {
    pub fn start(namespace: &'static str, folder: &Path) -> Self {
        let (alive, dropped) = mpsc::channel();
        let mut node = Node { cluster: Cluster::new(namespace), folder: folder.to_owned(), running: HashMap::new() };
        let work = thread::spawn(move || {
            while dropped.recv_timeout(PAUSE) == Err(RecvTimeoutError::Timeout) {
                let pods = node.cluster.list("pods");
                node.running.retain(|name, _| pods.iter().any(|pod| pod["metadata"]["name"] == *name));
                pods.iter().for_each(|pod| node.tend(pod["metadata"]["name"].as_str().unwrap(), pod));
            }
        });
        Self(Some((alive, work)))
    }
}

impl Drop for Kubelet {
    fn drop(&mut self) {
        let (alive, work) = self.0.take().unwrap();
        drop(alive);
        assert!(work.join().is_ok() || thread::panicking(), "the kubelet failed");
    }
}

impl Node {
    fn tend(&mut self, name: &str, pod: &Value) {
        let (spec, is_deleted) = (&pod["spec"], !pod["metadata"]["deletionTimestamp"].is_null());
        let exit = self.running.get_mut(name).map(|(process, _)| process.0.try_wait().unwrap());
        match exit {
            Some(None) if is_deleted => {
                let (process, was_told) = self.running.get_mut(name).unwrap();
                if !std::mem::replace(was_told, true) {
                    process.signal("TERM");
                }
            }
            Some(None) => {}
            _ if is_deleted => {
                self.cluster.call(Method::DELETE, &format!("pods/{name}"), &json!({"gracePeriodSeconds": 0}));
            }
            Some(Some(exit)) => {
                let log = fs::read_to_string(self.folder.join(name).join("log")).unwrap();
                let ended = json!({"exitCode": exit.code(), "reason": "Error", "message": log});
                self.report(name, json!({"waiting": {"reason": "CrashLoopBackOff"}}), json!({"terminated": ended}));
            }
            None if !spec["nodeSelector"].is_null() => {
                let message = "0/1 nodes are available: 1 node(s) didn't match Pod's node affinity/selector.";
                let unmet =
                    json!({"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": message});
                self.set_status(name, json!({"conditions": [unmet]}));
            }
            // A Pod that is on no node would be deleted without a grace period.
            None if spec["nodeName"].is_null() => {
                let binding = json!({"metadata": {"name": name}, "target": {"kind": "Node", "name": "local"}});
                self.cluster.call(Method::POST, &format!("pods/{name}/binding"), &binding);
            }
            None => match self.launch(name, &spec["containers"][0]) {
                Ok(process) => {
                    self.running.insert(name.to_owned(), (process, false));
                    self.report(name, json!({"running": {}}), json!({}));
                }
                Err((reason, message)) => {
                    self.report(name, json!({"waiting": {"reason": reason, "message": message}}), json!({}));
                }
            },
        }
    }

    fn launch(&self, name: &str, container: &Value) -> Result<Process, (&'static str, String)> {
        let image = container["image"].as_str().unwrap();
        if !image.starts_with("millrace:") {
            return Err(("ImagePullBackOff", format!("Back-off pulling image \"{image}\"")));
        }
        let variables = self.variables(name, container).map_err(|message| ("CreateContainerConfigError", message))?;
        let expand = |word: &Value| {
            let pieces = word.as_str().unwrap().split("$$").map(|piece| {
                variables
                    .iter()
                    .fold(piece.to_owned(), |text, (name, value)| text.replace(&format!("$({name})"), value))
            });
            pieces.collect::<Vec<_>>().join("$")
        };
        let mut words = ["command", "args"].iter().flat_map(|part| container[part].as_array()).flatten().map(expand);
        assert_eq!(words.next().unwrap(), "millrace");
        let home = self.folder.join(name);
        fs::create_dir_all(&home).unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_millrace"));
        command.args(words).env_clear().envs(variables.clone()).current_dir(&home).stdout(Stdio::null());
        Ok(Process(command.stderr(File::create(home.join("log")).unwrap()).spawn().unwrap()))
    }

    fn variables(&self, pod: &str, container: &Value) -> Result<Vec<(String, String)>, String> {
        let mut variables = Vec::new();
        for variable in container["env"].as_array().unwrap() {
            let secret = &variable["valueFrom"]["secretKeyRef"];
            let value = match (variable["valueFrom"]["fieldRef"]["fieldPath"].as_str(), secret["name"].as_str()) {
                (Some("metadata.name"), _) => pod.to_owned(),
                (Some("status.podIP"), _) => {
                    std::net::Ipv4Addr::from(fastrand::u32(0x7f01_0000..0x7fff_0000)).to_string()
                }
                (_, Some(name)) => {
                    let found = self.cluster.call(Method::GET, &format!("secrets/{name}"), &Value::Null);
                    match found["data"][secret["key"].as_str().unwrap()].as_str() {
                        Some(value) => String::from_utf8(BASE64_STANDARD.decode(value).unwrap()).unwrap(),
                        None if secret["optional"] == true => continue,
                        None => return Err(format!("secret \"{name}\" not found")),
                    }
                }
                _ => variable["value"].as_str().unwrap().to_owned(),
            };
            variables.push((variable["name"].as_str().unwrap().to_owned(), value));
        }
        Ok(variables)
    }

    fn report(&self, name: &str, state: Value, last_state: Value) {
        let is_ready = !state["running"].is_null();
        let container = json!({"name": "engine", "ready": is_ready, "state": state, "lastState": last_state});
        let ready = match is_ready {
            true => {
                json!({"type": "Ready", "status": "True", "lastTransitionTime": format!("{:.0}", jiff::Timestamp::now())})
            }
            false => json!({"type": "Ready", "status": "False"}),
        };
        let phase = if self.running.contains_key(name) { "Running" } else { "Pending" };
        self.set_status(name, json!({"phase": phase, "conditions": [ready], "containerStatuses": [container]}));
    }

    fn set_status(&self, name: &str, status: Value) {
        self.cluster.call(Method::PATCH, &format!("pods/{name}/status"), &json!({"status": status}));
    }
}
