//! Branches, merges, and what shows as changed.

use std::fs;
use std::io::Write;
use std::process::Stdio;

use reqwest::Method;
use serde_json::json;

use super::{assert_holds, plain};
use crate::{Desk, SAMPLE};

const FILE: &str = "repo/pipelines/shop-orders.yaml";

/// Pulls the sample into a repository, and gives the pipeline's id.
fn repository(desk: &Desk) -> String {
    let id = desk.json(&["pipeline", "import", SAMPLE])[0]["id"].as_str().unwrap().to_owned();
    desk.json(&["pipeline", "publish", &id, "-m", "First"]);
    desk.succeed(&["pull", "repo"]);
    desk.git("repo", &["init"]);
    desk.commit("repo");
    id
}

fn on_branch(desk: &Desk, name: &str, edit: impl FnOnce()) {
    desk.git("repo", &["switch", "--create", name, "main"]);
    edit();
    desk.commit("repo");
}

#[test]
fn branches_that_edit_different_stages_merge_cleanly() {
    let desk = Desk::new();
    let (_hub, id) = (desk.hub(), repository(&desk));
    let (route, first) = (format!("/pipelines/{id}"), desk.get(&format!("/pipelines/{id}"))["document"].clone());
    let in_designer = |edit: &dyn Fn(&mut serde_json::Value)| {
        let mut document = first.clone();
        edit(&mut document);
        let draft = json!({"revision": desk.get(&route)["revision"], "document": document});
        desk.must(Method::PUT, &format!("{route}/draft"), &draft);
        desk.json(&["pipeline", "publish", &id, "-m", "Next"]);
        desk.succeed(&["pull", "repo"]);
    };
    let move_down = |document: &mut serde_json::Value, stages: &[&str]| {
        stages.iter().for_each(|stage| document["layout"][stage]["top"] = json!(500));
    };
    // The last line of one stage, the first that can change of the next, and a line added to the end of that.
    on_branch(&desk, "a", || desk.replace(FILE, "xxxxxxxxxxxx####", "xxxxxxxxxxxxxx##"));
    on_branch(&desk, "b", || in_designer(&|document| document["stages"][5]["name"] = json!("Keep")));
    on_branch(&desk, "c", || in_designer(&|document| document["stages"][5]["settings"]["idle_seconds"] = json!(7)));
    on_branch(&desk, "d", || {
        desk.replace(FILE, "- id: drop\n  type: trash", "- id: drop\n  description: Gone\n  type: trash")
    });
    on_branch(&desk, "e", || in_designer(&|document| move_down(document, &["orders", "paid", "mask_card"])));
    on_branch(&desk, "f", || in_designer(&|document| move_down(document, &["set_types", "add_total", "write"])));
    desk.git("repo", &["switch", "main"]);
    for branch in ["a", "b", "c", "d", "e", "f"] {
        desk.git("repo", &["merge", "--no-edit", branch]);
    }
    desk.succeed(&["apply", "repo", "--yes"]);
    let merged = desk.get(&route)["document"].to_string();
    assert_holds(&merged, &["xxxxxxxxxxxxxx##", "\"Keep\"", "\"idle_seconds\":7", "\"Gone\""]);
    assert_eq!(merged.matches("\"top\":500").count(), 6);

    on_branch(&desk, "g", || desk.replace(FILE, "name: Keep", "name: Mine"));
    on_branch(&desk, "h", || desk.replace(FILE, "name: Keep", "name: Yours"));
    assert!(!desk.try_git("repo", &["merge", "g"]).0);
    let line = desk.text(FILE).lines().position(|line| line.starts_with("<<<<<<<")).unwrap() + 1;
    assert_holds(&desk.fail(&["apply", "repo", "--yes"]), &[&format!("{FILE}:{line}:1: "), "conflict markers"]);
}

#[test]
fn only_what_has_changed_shows_as_changed() {
    let desk = Desk::new();
    let (_hub, id) = (desk.hub(), repository(&desk));
    desk.json(&["pipeline", "export", &id, "-o", "first.json"]);
    let copy = desk.json(&["pipeline", "import", "first.json"])[0]["id"].as_str().unwrap().to_owned();
    desk.json(&["pipeline", "export", &copy, "-o", "second.json"]);
    assert_eq!(fs::read(desk.path("first.json")).unwrap(), fs::read(desk.path("second.json")).unwrap());

    let opened = desk.get(&format!("/pipelines/{copy}"));
    let save = |description: &str| {
        let mut draft = json!({"revision": opened["revision"], "document": opened["document"]});
        draft["document"]["description"] = json!(description);
        desk.call_hub(Method::PUT, &format!("/pipelines/{copy}/draft"), &draft).0
    };
    assert_eq!([save("Ann's"), save("Bob's")], [200, 409]);
    desk.must(Method::DELETE, &format!("/pipelines/{copy}"), &json!(null));

    desk.write(FILE, &desk.text(FILE).replace("top: ", "top: 1").replace("rate_limit: 60", "rate_limit: 90"));
    let plan = desk.json(&["apply", "repo", "--dry-run"]);
    let differences = plan["steps"][0]["differences"].as_array().unwrap();
    assert_eq!(
        [&differences[0]["old"], &differences[0]["new"], &differences[1]["setting"]],
        ["60", "90", "Moved on the canvas"]
    );
    assert_eq!(differences.len(), 2);
}

#[test]
fn nothing_is_applied_but_the_plan_that_was_agreed_to() {
    let desk = Desk::new();
    let _hub = desk.hub();
    let count = || desk.get("/pipelines")["total"].clone();
    let answer = |text: &str| {
        let mut apply = desk.command(&["apply", "repo"]);
        let apply = apply.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        let mut apply = apply.spawn().unwrap();
        apply.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
        apply.wait().unwrap().code().unwrap()
    };
    desk.write("repo/pipelines/one.yaml", &plain("One"));
    assert_holds(&desk.succeed(&["apply", "repo", "--dry-run"]), &["+ create pipeline “One”", "1 to create"]);
    assert_eq!((answer(""), answer("n\n"), count()), (2, 1, json!(0)));
    assert_eq!((answer("y\n"), count()), (0, json!(1)));

    desk.write("repo/pipelines/two.yaml", &plain("Two"));
    let fingerprint = || desk.json(&["apply", "repo", "--dry-run"])["fingerprint"].as_str().unwrap().to_owned();
    let reviewed = fingerprint();
    desk.write("two.yaml", &plain("Two"));
    desk.succeed(&["pipeline", "import", "two.yaml"]);
    assert_holds(&desk.fail(&["apply", "repo", "--expect", &reviewed]), &["changed since the plan"]);
    desk.succeed(&["apply", "repo", "--expect", &fingerprint()]);
    assert_eq!(desk.get("/pipelines?published=true")["total"], 2);
}
