//! A day's work on a hub, by names alone.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::{Desk, Process, wait_until};

const NIGHTLY: &str = "\
format: 1
name: Nightly
parameters: {FOLDER: in, LAST: no-more-data}
stages:
- {id: read, type: directory, events: true, settings: {directory: '${FOLDER}'}}
- {id: keep, type: trash, inputs: [read], required_fields: [/amount]}
- {id: finish, type: pipeline_finisher, inputs: [read.events], settings: {event_type: '${LAST}'}}
";

fn publish(desk: &Desk) {
    desk.write("nightly.yaml", NIGHTLY);
    desk.json(&["pipeline", "import", "nightly.yaml"]);
    desk.json(&["pipeline", "publish", "Nightly", "-m", "First\nof all"]);
}

fn create(desk: &Desk, name: &str, options: &[&str]) {
    desk.json(&[&["job", "create", "--pipeline", "Nightly", "--name", name], options].concat());
}

#[test]
fn an_engineer_shows_tags_and_deletes_and_names_stand_for_ids() {
    let desk = Desk::new();
    let _hub = desk.hub();
    publish(&desk);
    create(&desk, "Load", &[]);
    create(&desk, "Load again", &[]);
    desk.json(&["pipeline", "tag", "Nightly", "1", "stable"]);
    let versions = desk.run(&["pipeline", "versions", "Nightly"]).out;
    assert!(versions.contains("\nv1       stable  ") && versions.ends_with("First of all\n"), "{versions}");
    assert_eq!(desk.json(&["pipeline", "tag", "Nightly", "stable", "stable", "--remove"])["tags"], json!([]));
    let shown = desk.run(&["pipeline", "show", "Nightly"]).out;
    assert!(shown.contains("Load again (v1)") && shown.ends_with("read.events\n"), "{shown}");

    desk.json(&["sequence", "create", "--name", "Night", "--step", "Load,Load again"]);
    let timing = ["--cron", "0 3 * * *", "--dialect", "standard"];
    desk.json(&[&["schedule", "create", "--name", "Three", "--start-sequence", "Night"], &timing[..]].concat());
    desk.json(&["template", "create", "--from-job", "Load", "--name", "Mould"]);
    desk.json(&["template", "archive", "Mould"]);
    desk.json(&["topology", "create", "--name", "Map", "--job", "Load", "-m", "First"]);
    desk.json(&["report", "create", "--name", "Daily", "--topology", "Map", "--period", "today"]);
    for (kind, name) in
        [("schedule", "Three"), ("sequence", "Night"), ("template", "Mould"), ("report", "Daily"), ("topology", "Map")]
    {
        desk.json(&[kind, "delete", name]);
        let again = desk.run(&[kind, "delete", name]).err;
        assert!(again.contains(&format!("no {kind} has the id or name `{name}`")), "{again}");
    }

    assert!(desk.run(&["job", "status", "Laod"]).err.contains("did you mean `Load`?"));
    assert_eq!(desk.run(&["job", "delete", ""]).code, 2);
    desk.json(&["job", "edit", "Load again", "--name", "Load"]);
    assert!(desk.run(&["job", "delete", "Load"]).err.contains("2 jobs are named `Load`"));
    assert_eq!(desk.run(&["pipeline", "delete", "Nightly"]).code, 1, "its jobs keep it");
    desk.json(&["job", "bulk", "delete", "--pipeline", "Nightly"]);
    desk.json(&["pipeline", "delete", "Nightly"]);
    assert_eq!(desk.json(&["pipeline", "list"]), json!([]));
}

#[test]
fn an_operator_waits_for_jobs_and_reads_their_logs_and_errors() {
    let desk = Desk::new();
    let _hub = desk.hub();
    let _engine = desk.engine(&desk.engine_token());
    publish(&desk);
    desk.write("in/a.csv", "id,amount\n1,5\n");
    desk.write("in/b.csv", "id\nlacking\n");
    let folder = format!("FOLDER={}", desk.path("in").display());
    create(&desk, "Load", &["--param", &folder]);
    create(&desk, "Lost", &["--param", &format!("{folder}-not")]);
    create(&desk, "Queued", &["--label", "elsewhere"]);

    let finished = desk.json(&["job", "start", "Load", "--wait", "--until-finished"]);
    assert_eq!(finished["records"], json!({"input": 2, "output": 1, "error": 1}));
    let failed = desk.run(&["job", "start", "Lost", "--wait"]);
    assert!(failed.code == 1 && failed.err.contains("in-not"), "{}{}", failed.out, failed.err);
    let queued = desk.run(&["job", "start", "Queued", "--wait", "--timeout", "1"]);
    assert!(queued.code == 1 && queued.err.contains("elsewhere"), "{}", queued.err);

    let errors = desk.run(&["job", "errors", "Load"]).out;
    assert!(errors.contains("  keep  ") && errors.ends_with("{\"id\":\"lacking\"}\n"), "{errors}");
    assert_eq!(desk.json(&["job", "errors", "Load", "--stage", "read"]), json!({"items": [], "total": 0}));

    let logged = |options: &[&str]| desk.json(&[&["job", "logs"], options].concat()).as_array().unwrap().clone();
    wait_until("the log tells of the end", || !logged(&["Load", "--search", "finished"]).is_empty());
    let of_origin = logged(&["Load", "--stage", "read", "--run", "1"]);
    assert!(of_origin.len() > 1 && of_origin.iter().all(|line| line["stage"] == "read"), "{of_origin:?}");
    assert_eq!(logged(&["Load", "--stage", "read", "-n", "1"]), of_origin[of_origin.len() - 1..]);
    wait_until("the log tells of the failure", || {
        desk.run(&["job", "logs", "Lost", "--level", "error"]).out.contains(" ERROR ")
    });
    assert_ne!(desk.json(&["engines", "logs", "one"]), json!([]));
}

#[test]
fn following_and_waiting_outlast_a_restart_of_the_hub_and_end_with_the_job() {
    let desk = Desk::new();
    let hub = desk.hub();
    let _engine = desk.engine(&desk.engine_token());
    publish(&desk);
    desk.write("in/first.csv", "amount\n1\n");
    create(&desk, "Watch", &["--param", &format!("FOLDER={}", desk.path("in").display()), "--param", "LAST=never"]);
    let mut waiter = desk.spawn(&["job", "start", "Watch", "--wait", "--until-finished"]);
    wait_until("it runs", || desk.status("Watch")["status"] == "ACTIVE");
    let following = desk.command(&["job", "logs", "Watch", "--follow", "--json"]).stdout(Stdio::piped()).spawn();
    let mut follower = Process(following.unwrap());
    let printed = BufReader::new(follower.0.stdout.take().unwrap()).lines();
    let mut printed = printed.map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
    let mut followed = vec![printed.next().unwrap()];

    assert_eq!(hub.terminate(), Some(0));
    let _hub = desk.hub();
    desk.write("in/second.csv", "amount\n2\n");
    wait_until("the second file is read", || desk.records_read("Watch") == 2);
    desk.json(&["job", "stop", "Watch", "--wait"]);
    followed.extend(printed);
    followed.sort_by_key(|line| line["id"].to_string());
    assert!(follower.0.wait().unwrap().success());
    assert_eq!(json!(followed), desk.json(&["job", "logs", "Watch"]));
    assert!(json!(followed).to_string().contains("second.csv"));
    assert_eq!(waiter.0.wait().unwrap().code(), Some(1));
    assert!(std::fs::read_to_string(desk.path(crate::LOG)).unwrap().contains("stopped before it had finished"));
}

#[test]
fn bash_completes_verbs_and_options() {
    let desk = Desk::new();
    desk.write("millrace.bash", &desk.run(&["completions", "bash"]).out);
    let complete = r#". ./millrace.bash; COMP_WORDS=(millrace "$@"); COMP_CWORD=$#
        _millrace millrace "${COMP_WORDS[$#]}" "${COMP_WORDS[$# - 1]}"; echo "${COMPREPLY[*]}""#;
    for (typed, completed) in [(&["job", "lo"][..], "logs\n"), (&["job", "logs", "--fo"], "--follow\n")] {
        let shell =
            Command::new("bash").args(["-c", complete, "bash"]).args(typed).current_dir(desk.dir.path()).output();
        assert_eq!(String::from_utf8(shell.unwrap().stdout).unwrap(), completed);
    }
}
