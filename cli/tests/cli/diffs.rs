//! `millrace diff`, on files, on a hub's versions and under git.

use std::process::Command;

use reqwest::Method;
use serde_json::{Value, json};

use crate::Desk;

const ORDERS: &str = "\
format: 1
name: Orders
stages:
- {id: read, type: directory, settings: {directory: in, batch_size: 100}}
- {id: keep, type: trash, inputs: [read]}
layout:
  read: {left: 0, top: 0}
  keep: {left: 240, top: 0}
";

fn with_secrets(secret: &str, encoded: &str) -> String {
    format!(
        "\
format: 1
name: Logins
parameters: {{DB_PASSWORD: '{secret}', PLAIN: '{secret}'}}
stages:
- id: read
  type: database_query
  settings: {{url: 'postgresql://app:{encoded}@127.0.0.1:1/shop', password: '${{PLAIN}}'}}
- id: script
  type: javascript_evaluator
  inputs: [read]
  settings:
    script: |
      var token = '{secret}';
      call(token);
- {{id: other, type: unheard_of, inputs: [script], settings: {{apiKey: '{secret}'}}}}
"
    )
}

#[test]
fn moving_every_stage_and_changing_one_batch_size_is_one_change() {
    let desk = Desk::new();
    let moved = ORDERS.replace("top: 0", "top: 80");
    desk.write("old.yaml", ORDERS);
    desk.write("moved.yaml", &moved.replace("directory: in", "subfolders: false, directory: in"));
    desk.write("new.yaml", &moved.replace("100", "500"));

    let diff = desk.json(&["diff", "old.yaml", "new.yaml"]);
    assert_eq!((&diff["changes"], diff["moves"].as_array().unwrap().len()), (&json!(1), 2));
    let line = json!({"setting": "Batch size", "old": "100", "new": "500"});
    let section = json!({"part": "stage", "id": "read", "title": "read", "status": "changed", "lines": [line]});
    assert_eq!(diff["sections"], json!([section]));
    assert_eq!(
        desk.run(&["diff", "old.yaml", "new.yaml"]).out,
        "--- old.yaml\n+++ new.yaml\n\nStage read\n  ~ Batch size: 100 → 500\n\n\
         Moved on the canvas\n  read: 0, 0 → 0, 80\n  keep: 240, 0 → 240, 80\n\n1 change; 2 stages moved.\n"
    );
    let code = |new| desk.run(&["diff", "--exit-code", "old.yaml", new]).code;
    assert_eq!([code("moved.yaml"), code("new.yaml"), code("absent.yaml")], [0, 1, 2]);
}

#[test]
fn a_changed_secret_is_a_change_but_is_never_shown() {
    let desk = Desk::new();
    let old = with_secrets("t0p/s3cret+x", "t0p%2Fs3cret%2Bx");
    desk.write("old.yaml", &old);
    desk.write("new.yaml", &with_secrets("n3w/s3cret+y", "n3w%2Fs3cret%2By"));
    desk.write("edited.yaml", &old.replace("call(token)", "send(token)").replace("/shop", "/stock"));
    desk.write("unread.yaml", &old.replace("${PLAIN}", "${DB_PASSWORD}").replace("PLAIN: 't0p", "PLAIN: 'n3w"));
    desk.write("blank.yaml", "format: 1\nname: Logins\n");
    for other in ["new.yaml", "edited.yaml", "unread.yaml", "blank.yaml"] {
        for arguments in [["diff", "old.yaml", other, "--exit-code"], ["diff", other, "old.yaml", "--json"]] {
            let answer = desk.run(&arguments);
            assert!(answer.out.contains("‹secret›") && answer.err.is_empty(), "{}{}", answer.out, answer.err);
            assert!(!answer.out.contains("s3cret"), "{}", answer.out);
        }
    }
    assert_eq!(desk.json(&["diff", "old.yaml", "new.yaml"])["changes"], 5);
    let edited = desk.run(&["diff", "old.yaml", "edited.yaml"]).out;
    assert!(edited.contains("      var token = '‹secret›';\n    - call(token);\n    + send(token);\n"), "{edited}");
}

#[test]
fn streamsets_exports_are_compared_by_their_settings() {
    let desk = Desk::new();
    for (file, data) in [("old.json", "one"), ("new.json", "two")] {
        let origin = json!({
            "instanceName": "Raw_01",
            "stageName": "com_streamsets_pipeline_stage_devtest_rawdata_RawDataDSource",
            "configuration": [{"name": "rawData", "value": data}],
            "uiInfo": {"label": "Raw", "stageType": "SOURCE"},
        });
        desk.write(file, &json!({"pipelineConfig": {"title": "Raw", "uuid": data, "stages": [origin]}}).to_string());
    }
    let diff = desk.run(&["diff", "old.json", "new.json"]).out;
    assert!(diff.contains("Stage Raw_01 (Raw)\n") && diff.ends_with(": one → two\n\n1 change.\n"), "{diff}");
}

#[test]
fn versions_are_compared_with_each_other_and_with_files() {
    let desk = Desk::new();
    let _hub = desk.hub();
    let written = ORDERS.replace("stages:", "parameters: {DB_PASSWORD: s3cret}\nstages:");
    desk.write("orders.yaml", &written);
    desk.write("other@1.yaml", &written.replace("100", "7"));
    let id = desk.json(&["pipeline", "import", "orders.yaml"])[0]["id"].as_str().unwrap().to_owned();
    desk.json(&["pipeline", "publish", "Orders", "-m", "First"]);
    desk.json(&["pipeline", "tag", "Orders", "1", "production"]);
    let refusal = desk.run(&["diff", "Orders@1", "@draft"]).err;
    assert!(refusal.contains("“Orders” has no draft"), "{refusal}");

    let mut detail = desk.ask_hub(Method::GET, &format!("/pipelines/{id}"), &Value::Null);
    detail["document"]["stages"][0]["settings"]["batch_size"] = json!(500);
    let edit = json!({"revision": detail["revision"], "document": detail["document"]});
    assert_eq!(desk.call_hub(Method::PUT, &format!("/pipelines/{id}/draft"), &edit).0, 200);

    let compared = |old: &str, new: &str| {
        let diff = desk.json(&["diff", old, new]);
        let line = &diff["sections"][0]["lines"][0];
        json!([diff["old"], diff["new"], diff["changes"], line["old"], line["new"]])
    };
    assert_eq!(compared("Orders@production", "@draft"), json!(["Orders v1", "Orders draft", 1, "100", "500"]));
    desk.json(&["pipeline", "publish", "Orders", "-m", "Second"]);
    assert_eq!(compared(&format!("{id}@current"), "@v1"), json!(["Orders v2", "Orders v1", 1, "500", "100"]));
    assert_eq!(compared("@1", "orders.yaml"), json!(["Orders v1", "orders.yaml", 0, null, null]));
    assert_eq!(compared("other@1.yaml", "@2"), json!(["other@1.yaml", "Orders v2", 1, "7", "500"]));
    assert_eq!(desk.run(&["diff", "@1", "@2"]).code, 2);
}

#[test]
fn git_shows_its_diffs_through_it() {
    let desk = Desk::new();
    let git = |arguments: &[&str]| {
        let driver = format!("diff.millrace.command='{}' diff --git", env!("CARGO_BIN_EXE_millrace"));
        let mut command = Command::new("git");
        command.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).current_dir(desk.dir.path());
        let settings = ["-c", &driver, "-c", "user.name=Ada", "-c", "user.email=ada@example.com"];
        let done = command.args(settings).args(arguments).output().unwrap();
        assert!(done.status.success(), "{}", String::from_utf8_lossy(&done.stderr));
        String::from_utf8(done.stdout).unwrap()
    };
    git(&["init"]);
    desk.write(".gitattributes", "*.yaml diff=millrace\n");
    desk.write("-old name.yaml", ORDERS);
    desk.write("broken.yaml", "format: 1\nname: Broken\n");
    desk.write("job.yaml", "instances: 1\n");
    git(&["add", "."]);
    git(&["commit", "-m", "First"]);

    git(&["mv", "--", "-old name.yaml", "orders.yaml"]);
    desk.write("orders.yaml", &ORDERS.replace("100", "500"));
    desk.write("broken.yaml", "format: 1\nnmae: Broken\n");
    desk.write("job.yaml", "instances: 2\n");
    desk.write("orders.test.yaml", "tests:\n- {name: Empty, input: {raw: ''}}\n");
    git(&["add", "."]);
    let shown = git(&["diff", "--cached", "--find-renames"]);
    for part in [
        "broken.yaml:2:1: unknown field `nmae`",
        "-instances: 1\n+instances: 2\n",
        "Empty: added",
        "--- a/-old name.yaml\n+++ b/orders.yaml\n\nStage read\n  ~ Batch size: 100 → 500\n",
    ] {
        assert!(shown.contains(part), "{part} is not in {shown}");
    }
}

#[test]
fn a_secret_under_a_misspelt_name_is_not_shown() {
    let desk = Desk::new();
    let diff = |old: &str, new: &str| {
        for (file, setting) in [("old.yaml", old), ("new.yaml", new)] {
            desk.write(
                file,
                &format!("format: 1\nname: A\nstages: [{{id: read, type: database_query, settings: {{{setting}}}}}]"),
            );
        }
        desk.run(&["diff", "old.yaml", "new.yaml"]).out
    };
    let pairs = [
        ("password: a", "pasword: s3cret"),
        ("password: a", "pw: s3cret"),
        ("", "db_pasword: s3cret"),
        ("pasword: s3cret1", "pasword: s3cret2"),
    ];
    for shown in pairs.into_iter().flat_map(|(one, other)| [diff(one, other), diff(other, one)]) {
        assert!(shown.contains("‹secret›") && !shown.contains("s3cret"), "{shown}");
    }
    assert!(diff("password: a", "password: a, qurey: plain").contains("+ qurey: plain"));
}

#[test]
fn jobs_and_schedules_are_compared_too() {
    let desk = Desk::new();
    let diff = |text: &str, edited: String| {
        desk.write("old.yaml", text);
        desk.write("new.yaml", &edited);
        desk.run(&["diff", "old.yaml", "new.yaml"])
    };
    let job = "name: A\npipeline: One\nlabels: [dev]\nparameters: {OUT: /dev, API_TOKEN: dev-s3cret}\n";
    let shown = diff(job, job.replace("dev", "live")).out;
    for part in ["~ labels: dev → live", "~ OUT: /dev → /live", "~ API_TOKEN: ‹secret› → ‹another secret›"]
    {
        assert!(shown.contains(part), "{shown}");
    }
    assert!(diff(job, job.replace("labels", "lables")).err.contains("new.yaml:3:1: unknown field `lables`"));
    let schedule = "name: A\naction: start_job\ntarget: A\ncron: 0 2 * * *\ndialect: standard\ntime_zone: UTC\n";
    assert!(diff(schedule, schedule.replace('2', "4")).out.ends_with("~ cron: 0 2 * * * → 0 4 * * *\n\n1 change.\n"));
}
