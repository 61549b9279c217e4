//! Deployments on a real API server and controller manager, with the shipped manifests.

mod cluster;
mod estate;
mod kubelet;

use std::collections::BTreeSet;

use reqwest::Method;
use serde_json::{Value, json};

use self::cluster::Cluster;
use self::estate::{AGENT_MANIFEST, Estate, text};
use crate::desk::site::{ENDLESS, Job, Recipe};
use crate::desk::{Desk, wait_until};

fn holder(desk: &Desk, job: &Job) -> String {
    text(&desk.await_job(job, "the job runs", |job| job["instances"][0]["state"] == "running")["engines"][0]["name"])
}

/// How often the job has left an engine that was being drained. It must never have been taken from one.
fn moves(desk: &Desk, job: &Job) -> usize {
    let runs = format!("/jobs/{}/runs", job.id);
    let run = desk.get(&format!("{runs}/{}", text(&desk.get(&runs)[0]["id"])));
    let count =
        |action: &str| run["events"].as_array().unwrap().iter().filter(|event| event["action"] == action).count();
    assert_eq!(count("failed_over"), 0, "{run:#}");
    count("moving")
}

#[test]
fn a_deployment_scales_from_none_to_three_to_one_under_running_jobs() {
    let estate = Estate::new("millrace-engines", &["--image", "millrace:1", "--count", "0", "--label", "$(POD_IP)"]);
    let desk = &estate.desk;
    estate.settle("start", &[]);
    let settings = json!({"failover": "never_twice", "labels": ["$(POD_IP)"]});
    let first = desk.create("first", &desk.publish("first", &Recipe::default()), settings);
    first.feed(ENDLESS);
    assert_eq!(desk.act(&first, "start")["problem"]["kind"], "waiting");

    estate.settle("scale", &["3"]);
    let [second, third] =
        ["second", "third"].map(|name| desk.running(name, "never_twice", ENDLESS, &Recipe::default()));
    let jobs = [first, second, third];
    let three = estate.engines();
    assert_eq!(jobs.iter().map(|job| holder(desk, job)).collect::<BTreeSet<_>>(), three);
    assert_eq!(three.len(), 3);

    estate.settle("scale", &["1"]);
    let one = estate.engines();
    assert!(one.len() == 1 && one.is_subset(&three), "{one:?} is not one of {three:?}");
    assert_eq!(jobs.iter().map(|job| moves(desk, job)).sum::<usize>(), 2);
    for job in &jobs {
        assert!(one.contains(&holder(desk, job)));
        desk.await_more(job);
        desk.stop_and_audit(job);
    }

    estate.settle("stop", &[]);
    assert!(estate.engines().is_empty() && estate.cluster.kubectl("get deployments -o name").is_empty());
    wait_until("the Secret is gone", || estate.cluster.list("secrets").is_empty());
    assert!(desk.get("/tokens").as_array().unwrap().iter().all(|token| token["kind"] == "api"));
    estate.order("delete", &[]);
    assert_eq!(desk.json(&["deployment", "list"]), json!([]));
}

#[test]
fn an_upgrade_waits_for_its_new_engines_and_a_stop_for_its_jobs() {
    let estate = Estate::new("upgrade", &["--image", "millrace:1", "--count", "2"]);
    let desk = &estate.desk;
    estate.settle("start", &[]);
    let (old, job) = (estate.engines(), desk.running("copy", "never_twice", ENDLESS, &Recipe::default()));

    estate.order("upgrade", &["--image", "missing:2"]);
    estate.until_told("ImagePullBackOff: Back-off pulling image \"missing:2\"");
    desk.await_more(&job);
    assert!(estate.pods().is_superset(&old) && moves(desk, &job) == 0);

    desk.write("override.yaml", "spec: {containers: [{name: engine, args: [--label=added]}]}");
    estate.settle("upgrade", &["--image", "millrace:2", "--memory-mib", "512", "--override", "override.yaml"]);
    let new = estate.engines();
    assert!(new.len() == 2 && new.is_disjoint(&old) && moves(desk, &job) > 0);
    assert_eq!(desk.engine_called(&holder(desk, &job))["labels"], json!(["added"]));
    let container = estate.cluster.list("pods")[0]["spec"]["containers"][0].clone();
    assert_eq!([&container["image"], &container["resources"]["limits"]["memory"]], ["millrace:2", "512Mi"]);

    estate.order("stop", &[]);
    let is_last = |it: &Value| it["pods"].as_array().unwrap().len() == 1 && it["pods"][0]["state"] == "draining";
    assert_eq!(estate.until("only the job's engine is left", is_last)["pods"][0]["name"], holder(desk, &job));
    desk.await_more(&job);
    estate.settle("force", &[]);
    assert!(estate.engines().is_empty());
    estate.settle("start", &[]);
    desk.await_more(&job);
    desk.stop_and_audit(&job);
}

#[test]
fn drift_is_mended_and_vanished_pods_leave_no_records() {
    let mut estate = Estate::new("drift", &["--image", "millrace:1"]);
    estate.settle("start", &[]);
    let first = estate.engines();
    let name = text(&estate.cluster.list("secrets")[0]["metadata"]["name"]);
    let token = |cluster: &Cluster| cluster.call(Method::GET, &format!("secrets/{name}"), &Value::Null)["data"].take();
    let spec = |cluster: &Cluster| cluster.kubectl(&format!("get deployment {name} -o jsonpath={{.spec}}"));
    let written = (token(&estate.cluster), spec(&estate.cluster));

    for meddling in [
        format!("delete secret {name}"),
        format!(r#"patch secret {name} -p {{"stringData":{{"token":"other"}}}}"#),
        format!("set env deployment/{name} ADDED=1"),
        format!("scale deployment {name} --replicas 2"),
    ] {
        estate.cluster.kubectl(&meddling);
        let is_as_written = || (token(&estate.cluster), spec(&estate.cluster)) == written;
        wait_until(&format!("`{meddling}` is undone"), is_as_written);
        wait_until("its Pods are gone", || estate.pods().len() == 1);
    }
    let is_only = |it: &Value, pods: &BTreeSet<String>| {
        it["status"] == "running" && *pods == BTreeSet::from([text(&it["pods"][0]["name"])])
    };
    estate.until("the first Pod is the only one", |it| is_only(it, &first));

    estate.agent = None;
    estate.cluster.kubectl(&format!("delete deployment {name} --cascade=foreground"));
    estate.start_agent();
    estate.until("another Pod runs", |it| is_only(it, &estate.pods()));
    let second = estate.engines();
    assert!(second.is_disjoint(&first));

    estate.cluster.kubectl("delete pods --all --force");
    estate.until("the killed engine is replaced", |it| is_only(it, &estate.pods()));
    assert!(estate.engines().is_disjoint(&second));
}

#[test]
fn a_pod_that_does_not_start_says_why() {
    let mut estate = Estate::new("troubles", &["--image", "millrace:1", "--library", "nonsense"]);
    estate.restart_agent_with_a_dead_hub();
    estate.order("start", &[]);
    estate.until_told("CrashLoopBackOff: `engine` exits with code 2: there is no stage library `nonsense`");

    for (pod_override, words) in [
        ("spec: {nodeSelector: {disk: ssd}}", "Unschedulable: 0/1 nodes are available"),
        ("spec: {hostNetwork: true}", "violates PodSecurity"),
        ("spec: {nodeSelektor: {disk: ssd}}", "The override has `spec.nodeSelektor`"),
        ("spec: {restartPolicy: Never}", "spec.template.spec.restartPolicy: Unsupported value"),
    ] {
        estate.desk.write("override.yaml", pod_override);
        estate.order("upgrade", &["--library", "", "--override", "override.yaml"]);
        estate.until_told(words);
    }

    estate.cluster.kubectl("create quota none --hard pods=0");
    estate.desk.write("override.yaml", "");
    estate.order("upgrade", &["--override", "override.yaml"]);
    estate.until_told("exceeded quota: none");
    let waited = estate.desk.run(&["deployment", "start", &estate.deployment, "--wait", "--timeout", "0"]);
    assert!(waited.code == 1 && waited.err.contains("Kubernetes refuses a Pod"), "{}", waited.err);

    estate.cluster.kubectl("delete rolebinding millrace-agent");
    estate.until_told("\"system:serviceaccount:millrace:millrace-agent\" cannot list resource");
    estate.cluster.kubectl("delete quota none");
    estate.cluster.apply(AGENT_MANIFEST);
    assert_eq!(estate.settle("upgrade", &["--image", "millrace:2"])["trouble"], Value::Null);

    let agent = text(&estate.desk.json(&["deployment", "agents"])[0]["id"]);
    estate.desk.json(&["deployment", "replace-token", &agent]);
    assert_eq!(estate.agent.as_mut().unwrap().0.wait().unwrap().code(), Some(1));
}

#[test]
fn the_shipped_pods_are_admitted_and_their_options_exist() {
    let (desk, cluster) = (Desk::new(), Cluster::new("millrace"));
    cluster.apply(include_str!("../../../deploy/hub.yaml"));
    Cluster::new("millrace-engines").apply(AGENT_MANIFEST);
    for component in ["hub", "agent"] {
        let pods = || cluster.list(&format!("pods?labelSelector=app.kubernetes.io/component={component}"));
        let mut found = None;
        wait_until("its Pod is made", || {
            found = pods().pop();
            found.is_some()
        });
        let given = found.unwrap()["spec"]["containers"][0]["args"].take();
        let words: Vec<_> = given.as_array().unwrap().iter().flat_map(Value::as_str).chain(["--help"]).collect();
        assert_eq!((words[0], desk.run(&words).code), (component, 0), "{words:?}");
    }
}
