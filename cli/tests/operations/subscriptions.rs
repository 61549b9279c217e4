//! `millrace subscription`, and a delivery that outlives its hub.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};

use serde_json::{Value, json};

use crate::desk::{Desk, wait_until};

pub fn listener() -> (TcpListener, String) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let url = format!("http://{}/hook", listener.local_addr().unwrap());
    (listener, url)
}

/// Reads the next request, and leaves it unanswered.
pub fn next_request(listener: &TcpListener) -> (TcpStream, String, Value) {
    let mut accepted = None;
    wait_until("the webhook is called", || {
        accepted = listener.accept().ok();
        accepted.is_some()
    });
    let mut reader = BufReader::new(accepted.unwrap().0);
    let lines: Vec<_> = reader.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
    let header = |name: &str| lines.iter().find_map(|line| line.strip_prefix(name)).unwrap().to_owned();
    let mut body = vec![0; header("content-length: ").parse().unwrap()];
    reader.read_exact(&mut body).unwrap();
    (reader.into_inner(), header("x-millrace-delivery: "), serde_json::from_slice(&body).unwrap())
}

pub fn id_of(answer: &Value) -> String {
    answer["id"].as_str().unwrap().to_owned()
}

#[test]
fn a_hub_that_is_killed_in_mid_delivery_delivers_after_its_restart() {
    let (desk, (listener, url)) = (Desk::new(), listener());
    let options = ["--webhook-allow", "127.0.0.0/8"];
    let hub = desk.hub_with(&options);
    let id = id_of(&desk.json(&[
        "subscription",
        "create",
        "--name",
        "Commits",
        "--event",
        "pipeline_committed",
        "--webhook",
        &url,
    ]));
    desk.copying(1, 0);
    desk.json(&["pipeline", "publish", &id_of(&desk.json(&["pipeline", "import", "copy.yaml"])[0]), "-m", "First"]);
    let (_unanswered, first, _) = next_request(&listener);
    drop(hub);

    let _hub = desk.hub_with(&options);
    let (mut stream, second, body) = next_request(&listener);
    stream.write_all(b"HTTP/1.1 204 No Content\r\n\r\n").unwrap();
    assert_eq!((&second, &body["COMMIT_MESSAGE"]), (&first, &json!("First")));
    let latest = || desk.json(&["subscription", "deliveries", "--about", &id])[0].clone();
    wait_until("it is delivered", || latest()["status"] == "delivered");
    assert_eq!(latest()["attempts"], 2);
}

#[test]
fn the_verbs_manage_a_subscription_and_no_proxy_is_a_way_past_the_guard() {
    let (desk, (endpoint, url), (proxy, proxy_url)) = (Desk::new(), listener(), listener());
    let mut hub = desk.command(&["hub", "--data-dir", "hub", "--port", desk.url().rsplit(':').next().unwrap()]);
    hub.envs(["HTTP_PROXY", "http_proxy", "ALL_PROXY"].map(|name| (name, &proxy_url)))
        .envs([("NO_PROXY", ""), ("no_proxy", "")]);
    hub.env("MILLRACE_SMTP_URL", format!("smtp://127.0.0.1:{}", std::env::var("MILLRACE_TEST_SMTP").unwrap()));
    hub.env("MILLRACE_MAIL_FROM", "Millrace <hub@millrace.test>");
    let _hub = desk.launch(hub);
    wait_until("the hub answers", || desk.run(&["subscription", "list"]).code == 0);
    let verb = |args: &[&str]| desk.json(&[&["subscription"], args].concat());

    assert_eq!(verb(&["events"])["job_status_changed"][0], "TO_STATUS");
    assert_eq!(desk.run(&["subscription", "create", "--name", "Errors"]).code, 2);
    let url = url.replace("127.0.0.1", "localhost");
    let create = ["create", "--name", "Errors", "--event", "job_status_changed", "--webhook", &url];
    let id = id_of(&verb(&[&create[..], &["--auth", "bearer", "--auth-secret", "t0ken"]].concat()));
    let edited = verb(&["edit", &id, "--condition", "${TO_COLOR == 'RED'}", "--header", "X-Team: data"]);
    assert_eq!(
        (&edited["action"]["auth"]["secret"], &edited["action"]["headers"][0]["value"]),
        (&json!("(kept)"), &json!("data"))
    );
    assert_eq!([&verb(&["disable", &id])["enabled"], &verb(&["enable", &id])["enabled"]], [false, true]);

    let refused = desk.run(&["subscription", "test", &id]);
    assert!(refused.code == 1 && refused.err.contains("localhost is not a public address"), "{}", refused.err);
    assert!(endpoint.accept().is_err() && proxy.accept().is_err());

    verb(&["edit", &id, "--email", "ops@verbs.test"]);
    verb(&["retry", &id_of(&verb(&["deliveries", "--failed"])[0])]);
    wait_until("it is mailed", || verb(&["show", &id])["last_delivery"]["status"] == "delivered");
    let listed = desk.run(&["subscription", "list"]).out;
    assert!(["Errors", "enabled", "ops@verbs.test", "Delivered"].iter().all(|part| listed.contains(part)), "{listed}");
    verb(&["delete", &id]);
    assert_eq!(verb(&["list"]), json!([]));
}
