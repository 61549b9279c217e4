//! A report of a job whose engine and hub are killed, mailed to a real mail server.

use std::fs;

use serde_json::{Value, json};

use crate::desk::{Desk, Process, wait_until};

const ROWS: u64 = 9_000;
const NAME: &str = "=<b>Orders & co</b>";

fn setting(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| panic!("{name} is not set; run this under scripts/services"))
}

fn start_hub(desk: &Desk) -> Process {
    let server = format!("smtp://127.0.0.1:{}", setting("MILLRACE_TEST_SMTP"));
    desk.hub_with(&["--smtp-url", &server, "--mail-from", "hub@example.test"])
}

fn id(thing: &Value) -> String {
    thing["id"].as_str().unwrap().to_owned()
}

/// Waits for this many messages to the domain, and gives the last.
fn letter(domain: &str, count: usize) -> Value {
    let all = || fs::read_to_string(format!("{}/{domain}", setting("MILLRACE_TEST_SMTP_MAIL"))).unwrap_or_default();
    wait_until("the mail has come", || all().matches('\n').count() >= count);
    serde_json::from_str(all().lines().nth(count - 1).unwrap()).unwrap()
}

#[test]
fn a_mailed_report_has_the_runs_counts_although_its_engine_and_its_hub_were_killed() {
    let (desk, domain) = (Desk::new(), format!("reports-{}.test", std::process::id()));
    desk.copying(ROWS, 1_500);
    let hub = start_hub(&desk);
    let one = desk.engine_named("one");
    let pipeline = id(&desk.json(&["pipeline", "import", "copy.yaml"])[0]);
    desk.json(&["pipeline", "publish", &pipeline, "-m", "First"]);
    let job = id(&desk.json(&["job", "create", "--pipeline", &pipeline, "--name", NAME, "--failover"]));
    let status = || desk.get(&format!("/jobs/{job}"));
    let counted = || status()["records"]["output"].as_u64().unwrap();
    desk.json(&["job", "start", &job]);
    wait_until("the hub has counts", || counted() >= 1_000);
    drop(one);
    let (_two, before) = (desk.engine_named("two"), counted());
    wait_until("the job has failed over", || status()["engines"][0]["name"] == "two" && counted() > before);
    drop(hub);
    let _hub = start_hub(&desk);
    wait_until("every record is counted", || counted() >= ROWS);
    desk.json(&["job", "stop", &job]);
    wait_until("the job is inactive", || status()["status"] == "INACTIVE");
    desk.assert_copied(ROWS);

    let team = format!("team@{domain}");
    let definition = ["--name", "Deliveries", "--job", &job, "--recipient", &team, "--period"];
    let report = id(&desk.json(&[&["report", "create"], &definition[..], &["yesterday"]].concat()));
    desk.json(&[&["report", "edit", &report], &definition[..], &["2h"]].concat());
    assert!(desk.run(&["report", "list"]).out.contains("The last 2 hours"));
    let generated = desk.json(&["report", "generate", &report, "--mail"]);
    let all = json!({"input": ROWS, "output": ROWS, "error": 0});
    assert_eq!(
        [&generated["heading"]["records"], &generated["destinations"][0]["records"], &status()["records"]],
        [&all; 3]
    );
    assert_eq!(generated["destinations"][0]["name"], json!(desk.path("out")));
    assert_eq!(desk.json(&["report", "show", &report, "1"]), generated);
    assert_eq!(desk.json(&["report", "stored", &report]), json!([generated["heading"]]));
    let shown = desk.run(&["report", "show", &report, "1"]).out;
    assert!(shown.lines().any(|line| line.split_whitespace().eq(["Total", "9000", "9000", "0"])), "{shown}");

    let mail = letter(&domain, 1);
    desk.json(&["report", "download", &report, "1", "--output", "report.csv"]);
    let (file, html) = (fs::read_to_string(desk.path("report.csv")).unwrap(), mail["html"].as_str().unwrap());
    assert!(
        file.lines().nth(2).is_some_and(|row| row.starts_with("job,'=<b>") && row.ends_with(",9000,9000,0")),
        "{file}"
    );
    let attachment = &mail["attachments"][0];
    assert_eq!((&mail["to"], &attachment["name"]), (&json!([team]), &json!("Deliveries-report-1.csv")));
    assert!(attachment["text"].as_str().unwrap().lines().eq(file.lines()), "{attachment}");
    assert!(html.contains("&lt;b&gt;Orders &amp; co") && !html.contains("<b>"), "{html}");
    assert!(mail["body"].as_str().unwrap().contains("input 9000, output 9000, error 0"), "{mail}");

    desk.json(&["report", "mail", &report, "1", "--to", &format!("boss@{domain}")]);
    assert_eq!(letter(&domain, 2)["attachments"], mail["attachments"]);
    let cron = ["--cron", "0 6 * * *", "--dialect", "standard"];
    desk.json(&[&["schedule", "create", "--name", "Daily", "--generate-report", &report], &cron[..]].concat());
    assert!(desk.run(&["schedule", "list"]).out.contains("Generate “Deliveries”"));
    desk.json(&["report", "delete", &report]);
    assert_eq!([desk.json(&["report", "list"]), desk.json(&["schedule", "list"])], [json!([]), json!([])]);
}
