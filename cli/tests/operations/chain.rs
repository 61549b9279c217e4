//! From two jobs to a proposed topology, a breached SLA, and its webhook and mail, while the hub is killed twice.

use std::fs;
use std::io::Write;

use serde_json::{Value, json};

use crate::desk::site::{Job, Recipe};
use crate::desk::{Desk, free_port, wait_until};
use crate::subscriptions::{id_of, listener, next_request};

/// A job that takes what `first` has written.
fn following(desk: &Desk, first: &Job) -> Job {
    let (source, target) = (first.folder.join("out"), desk.path("load/out"));
    let pipeline = json!({
        "format": 1,
        "name": "load",
        "stages": [
            {"id": "read", "type": "directory", "settings": {"directory": source, "pattern": "part_*", "format": "json", "poll_seconds": 1}},
            {"id": "write", "type": "local_fs", "inputs": ["read"], "settings": {"directory": target}},
        ],
    });
    desk.write("copy.yaml", &pipeline.to_string());
    Job { id: desk.start_job(&[]), folder: desk.path("load") }
}

fn mails(domain: &str) -> Vec<Value> {
    let file = format!("{}/{domain}", std::env::var("MILLRACE_TEST_SMTP_MAIL").unwrap());
    fs::read_to_string(file).unwrap_or_default().lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
}

#[test]
fn a_starved_chain_breaches_its_sla_and_says_so_although_the_hub_is_killed() {
    let (desk, (listener, url)) = (Desk::new(), listener());
    let hub_mailing_to = |port: &str| {
        let server = format!("smtp://127.0.0.1:{port}");
        desk.hub_with(&["--webhook-allow", "127.0.0.1", "--smtp-url", &server, "--mail-from", "hub@millrace.test"])
    };
    let (mail_server, mail_server_that_is_down) = (std::env::var("MILLRACE_TEST_SMTP").unwrap(), free_port());
    let (hub, _engine) = (hub_mailing_to(&mail_server_that_is_down), desk.engine_named("one"));
    let closing_files = Recipe { writing: ", max_records: 10", reading: ", poll_seconds: 1", ..Recipe::default() };
    let first = desk.running("extract", "off", 0..10, &closing_files);
    let second = following(&desk, &first);
    desk.create("unrelated", &desk.publish("unrelated", &Recipe::default()), json!({}));

    let proposals = desk.json(&["topology", "propose"]);
    let chained =
        proposals.as_array().unwrap().iter().find(|proposal| proposal["jobs"].as_array().unwrap().len() > 1).unwrap();
    assert_eq!(
        chained["jobs"].as_array().unwrap().iter().map(id_of).collect::<Vec<_>>(),
        [first.id.clone(), second.id.clone()]
    );
    let topology = id_of(
        &desk.json(&["topology", "create", "--name", "Orders", "--job", &first.id, "--job", &second.id, "-m", "First"]),
    );
    assert!(desk.json(&["topology", "downstream", &first.id]).to_string().contains(&second.id));

    let objective = ["--measure", "freshness", "--window", "8", "--alert-text", "Orders are \"late\"."];
    desk.json(
        &[&["sla", "create", &topology, "--label", "Fresh orders", "--job", &second.id], &objective[..]].concat(),
    );
    for (name, action) in [("Hook", ["--webhook", &url]), ("Mail", ["--email", "ops@chain.test"])] {
        desk.json(&[&["subscription", "create", "--name", name, "--event", "sla_triggered"], &action[..]].concat());
    }
    let mut fed = 10;
    let mut feed_until_met = || {
        wait_until("the SLA is met", || {
            first.feed(fed..fed + 10);
            fed += 10;
            desk.json(&["sla", "list", &topology])[0]["jobs"][0]["state"] == "met"
        });
    };
    feed_until_met();
    assert_eq!(desk.json(&["alert", "list", "--all"]), json!([]));

    // The first job is starved from here on. One hub dies before the breach, and the next with both deliveries unfinished.
    drop(hub);
    let hub = hub_mailing_to(&mail_server_that_is_down);
    let (_unanswered, delivery, _) = next_request(&listener);
    drop(hub);
    assert_eq!(mails("chain.test"), [Value::Null; 0]);
    let _hub = hub_mailing_to(&mail_server);

    let (mut stream, same_delivery, body) = next_request(&listener);
    stream.write_all(b"HTTP/1.1 204 No Content\r\n\r\n").unwrap();
    assert_eq!(
        (same_delivery, &body["SLA_LABEL"], &body["JOB_ID"]),
        (delivery, &json!("Fresh orders"), &json!(second.id))
    );
    assert!(body["ALERT_TEXT"].as_str().unwrap().starts_with("Orders are \"late\". The job"), "{body}");
    wait_until("the mail has come", || !mails("chain.test").is_empty());
    assert!(mails("chain.test")[0]["body"].as_str().unwrap().contains("Orders are \"late\"."));

    feed_until_met();
    let states: Vec<_> =
        desk.json(&["alert", "list", "--all"]).as_array().unwrap().iter().map(|alert| alert["state"].clone()).collect();
    assert_eq!(states, ["resolved"]);
    assert!(mails("chain.test").len() == 1 && listener.accept().is_err());
    desk.await_job(&second, "every record is through", |job| job["records"]["output"] == fed);
    desk.stop_and_audit(&second);
}
