//! Listing and exporting a hub's pipelines.

use serde_json::{Value, json};

use crate::{Desk, wait_until};

#[test]
fn pipelines_are_listed_exported_and_imported_again() {
    let desk = Desk::new();
    let _hub = desk.spawn(&["hub", "--data-dir", "hub", "--port", &desk.port]);
    wait_until("the hub answers", || desk.run(&["pipeline", "list"]).code == 0);
    desk.copying(1, 0);
    desk.write("login.yaml", "format: 1\nname: A login\nparameters: {DB_PASSWORD: s3cret}\n");
    let import = |file| desk.json(&["pipeline", "import", file])[0]["id"].as_str().unwrap().to_owned();
    let (login, copy) = (import("login.yaml"), import("copy.yaml"));
    desk.json(&["pipeline", "publish", &copy, "-m", "First"]);

    let names = |filters: &[&str]| {
        let listed = desk.json(&[&["pipeline", "list"], filters].concat());
        listed.as_array().unwrap().iter().map(|pipeline| pipeline["name"].clone()).collect::<Value>()
    };
    assert_eq!(names(&[]), json!(["A login", "Copy"]));
    assert_eq!(names(&["--published", "--search", "COP"]), json!(["Copy"]));
    assert_eq!(names(&["--drafts"]), json!(["A login"]));
    assert_eq!([names(&["--fragments"]), names(&["--label", "none"])], [json!([]), json!([])]);

    assert_eq!(desk.json(&["pipeline", "export", &copy, "--version", "v1"])["name"], "Copy");
    let unknown = desk.run(&["pipeline", "export", &copy, "--version", "2"]);
    assert!(unknown.code == 1 && unknown.err.contains("no version with the number or tag `2`"), "{}", unknown.err);
    assert_eq!(desk.run(&["pipeline", "export", &copy, &login]).code, 2);

    desk.json(&["pipeline", "export", &copy, &login, "-o", "both.zip"]);
    let report = desk.run(&["pipeline", "import", "both.zip"]).out;
    assert!(report.contains("  Copy\n") && report.contains("  A login\n  secret: parameters.DB_PASSWORD"), "{report}");
}
