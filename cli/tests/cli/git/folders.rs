//! What a pull does to a folder.

use std::collections::BTreeSet;
use std::fs;

use reqwest::Method;
use serde_json::{Value, json};

use super::{assert_holds, plain};
use crate::Desk;

fn create(desk: &Desk, name: &str) -> String {
    let created = desk.must(Method::POST, "/pipelines", &json!({"name": name, "labels": ["mine"]}));
    created["summary"]["id"].as_str().unwrap().to_owned()
}

#[test]
fn awkward_names_get_files_of_their_own_and_come_back() {
    let (here, there) = (Desk::new(), Desk::new());
    let _hubs = (here.hub(), there.hub());
    let long = "𝒜".repeat(255);
    let names = [
        "Orders",
        "Orders",
        "ORDERS",
        "orders~2",
        "../../up",
        "a/b",
        "a\\b",
        "a.test",
        "CON",
        "日本語",
        "é",
        "e\u{301}",
        "🙂",
        "007",
        "a: #b",
        &long,
    ];
    names.iter().for_each(|name| drop(create(&here, name)));
    here.succeed(&["pull", "repo"]);
    let pulled = here.tree("repo");
    assert_eq!(BTreeSet::from_iter(pulled.keys().map(|name| name.to_lowercase())).len(), names.len() * 2);
    assert!(pulled.keys().all(|name| name.starts_with("pipelines/") && name.matches('/').count() == 1));
    assert!(
        ["up", "con_", "日本語", "a-test"].iter().all(|stem| pulled.contains_key(&format!("pipelines/{stem}.yaml")))
    );

    there.succeed(&["apply", here.path("repo").to_str().unwrap(), "--yes"]);
    there.succeed(&["pull", "repo"]);
    assert_eq!(there.tree("repo"), pulled);
    assert_holds(&here.succeed(&["apply", "repo"]), &["16 unchanged"]);
}

#[test]
fn a_pull_removes_only_its_own_files_and_replaces_no_others() {
    let desk = Desk::new();
    let _hub = desk.hub();
    let (gone, _) = (create(&desk, "Gone"), create(&desk, "Stays"));
    desk.succeed(&["pull", "repo"]);
    desk.write("repo/README.md", "Ours");
    desk.write("repo/pipelines/notes.txt", "Ours");
    desk.write("repo/pipelines/new.yaml", "Not even a pipeline");
    desk.write("repo/pipelines/copy.yaml", &desk.text("repo/pipelines/gone.yaml").replace("name: Gone", "name: Begun"));
    desk.write("repo/pipelines/stays.yaml", &format!("{}# A comment\n", desk.text("repo/pipelines/stays.yaml")));
    let mut expected = desk.tree("repo");
    desk.must(Method::DELETE, &format!("/pipelines/{gone}"), &Value::Null);
    create(&desk, "New");

    let report = desk.json(&["pull", "repo"]);
    assert_eq!(report["removed"], json!(["pipelines/gone.hub.yaml", "pipelines/gone.yaml"]));
    assert!(report["written"][1].as_str().unwrap().starts_with("pipelines/new_"), "{report}");
    let mut found = desk.tree("repo");
    found.retain(|name, _| !name.contains("/new_"));
    expected.retain(|name, _| !name.contains("/gone."));
    assert_eq!(found, expected);

    fs::remove_file(desk.path("repo/pipelines/new.yaml")).unwrap();
    desk.write("repo/pipelines/team/by-hand.yaml", &plain("Mine"));
    desk.write(
        "repo/pipelines/team/by-hand.test.yaml",
        "tests: [{name: Reads, input: {file: in.txt}, expect: {bin: 1}}]",
    );
    desk.write("repo/pipelines/team/in.txt", "A line");
    desk.succeed(&["apply", "repo", "--yes", "--only", "repo/pipelines/team"]);
    desk.succeed(&["pull", "elsewhere"]);
    assert_holds(&desk.text("elsewhere/pipelines/mine.test.yaml"), &["raw: A line"]);
    assert_eq!(desk.json(&["pull", "repo"])["written"], json!([]));
    desk.replace("repo/pipelines/team/by-hand.yaml", "stages:", "description: Not applied yet\nstages:");
    create(&desk, "Later");
    let before = desk.tree("repo");
    assert_holds(&desk.fail(&["pull", "repo"]), &["repo/pipelines/team/by-hand.yaml", "--force"]);
    assert_eq!(desk.tree("repo"), before);
    desk.succeed(&["pull", "repo", "--force"]);
    assert!(!desk.text("repo/pipelines/team/by-hand.yaml").contains("Not applied"));
}

#[test]
fn files_that_windows_saved_are_the_same_files() {
    let desk = Desk::new();
    let _hub = desk.hub();
    desk.succeed(&["pipeline", "import", crate::SAMPLE]);
    desk.succeed(&["pull", "repo"]);
    let (file, text) = ("repo/pipelines/shop-orders.yaml", desk.text("repo/pipelines/shop-orders.yaml"));
    let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    for bytes in [marked.clone().into_bytes(), marked.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        fs::write(desk.path(file), bytes).unwrap();
        assert_holds(&desk.succeed(&["apply", "repo"]), &["The hub matches the folder."]);
        assert_eq!(desk.json(&["pull", "repo"])["written"], json!([]));
    }
}

#[test]
fn a_pull_loses_no_edit_that_is_not_committed() {
    const FILE: &str = "work/repo/pipelines/one.yaml";
    const PULL: [&str; 2] = ["pull", "work/repo"];
    let desk = Desk::new();
    let _hub = desk.hub();
    let id = create(&desk, "One");
    desk.succeed(&PULL);
    let pulled = desk.text(FILE);
    let edits =
        [format!("{pulled}description: Mine\n"), format!("{pulled}<<<<<<< HEAD\n"), pulled.replace("One", "Two")];
    let assert_kept = |edit: &String| {
        desk.write(FILE, edit);
        assert_holds(&desk.fail(&PULL), &[&format!("{FILE}: it has edits that are not committed"), "--force"]);
        assert_eq!(desk.text(FILE), *edit);
    };
    edits.iter().for_each(assert_kept);
    desk.succeed(&["pull", "work/repo", "--force"]);
    assert_eq!(desk.text(FILE), pulled);

    desk.git("work", &["init"]);
    desk.commit("work");
    assert!(!desk.git("work", &["ls-files"]).contains(".millrace"));
    assert_kept(&edits[0]);
    desk.git("work", &["add", "--all"]);
    assert_kept(&edits[0]);
    desk.commit("work");
    desk.succeed(&PULL);
    assert_eq!(desk.text(FILE), pulled);

    desk.must(Method::DELETE, &format!("/pipelines/{id}"), &Value::Null);
    assert_kept(&edits[2]);
    desk.write(FILE, &pulled);
    assert_holds(&desk.succeed(&PULL), &["removed pipelines/one.yaml"]);
}
