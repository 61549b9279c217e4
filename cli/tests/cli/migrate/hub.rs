//! A migration and a hub agree, and its commands spare the work that was done there.

use std::fs;

use serde_json::json;

use super::exports::{config, directory, export, query, trash, with_fragment};
use super::{SALES, commands, follow, pipeline, report, zip};
use crate::Desk;

#[test]
fn finishing_one_draft_leaves_the_work_on_another() {
    let desk = Desk::in_memory();
    desk.write("exports/a.json", &export("Blank", directory(""), trash()));
    desk.write("exports/b.json", &export("Login", query(SALES, "s3cret"), trash()));
    desk.json(&["migrate", "exports"]);
    desk.json(&["migrate", "exports", "--out", "other"]);
    let _hub = desk.hub();
    desk.json(&["apply", "migrated", "--yes"]);
    let draft = fs::read_to_string(desk.path("other/pipelines/blank.yaml")).unwrap();
    desk.write("other/pipelines/blank.yaml", &draft.replace("*.csv", "*.mended"));
    desk.json(&["apply", "other", "--replace-drafts", "--yes"]);

    let all = commands(&report(&desk));
    assert!(all.iter().all(|line| line.contains("--only") == line.contains("--replace-drafts")), "{all:?}");
    let own = all.iter().filter(|line| line.starts_with("export") || line.contains("pipelines/login."));
    let own = own.filter(|line| !line.contains(" run ")).map(|line| line.replace("=''", "=typed"));
    follow(&desk, &own.collect::<Vec<_>>());
    assert_eq!(desk.json(&["pipeline", "list", "--published"])[0]["name"], "Login");
    desk.json(&["pull", "migrated", "--force"]);
    assert!(fs::read_to_string(desk.path("migrated/pipelines/blank.yaml")).unwrap().contains("*.mended"));
}

#[test]
fn a_fragment_whose_parameter_is_blank_is_ready_and_is_published() {
    let desk = Desk::in_memory();
    let stages = "[{id: read, type: directory, settings: {directory: '${IN}'}}]";
    desk.write("a.yaml", &format!("format: 1\nkind: fragment\nname: Source\nparameters: {{IN: ''}}\nstages: {stages}"));
    assert_eq!(desk.json(&["migrate", "a.yaml"])["overview"]["ready"], 1, "{}", report(&desk));
    let _hub = desk.hub();
    assert_eq!(desk.json(&["apply", "migrated", "--yes"])["applied"], true);
}

#[test]
fn names_descriptions_and_labels_are_made_to_fit() {
    let desk = Desk::in_memory();
    for (file, title) in [("a", "é".repeat(300)), ("b", "é".repeat(255)), ("c", "Two\nlines".to_owned())] {
        let mut config = config(&title, &json!({}), directory("in"), trash());
        let labels = (0..120).map(|number| format!("{number}\t{}", "x".repeat(300)));
        config["description"] = "\0word".repeat(6000).into();
        config["metadata"] = json!({"labels": labels.collect::<Vec<_>>()});
        desk.write(&format!("exports/{file}.json"), &json!({"pipelineConfig": config}).to_string());
    }
    let migration = desk.json(&["migrate", "exports"]);
    let remarks = pipeline(&migration, &"é".repeat(255))["remarks"].to_string();
    assert!(["Its name", "Its description", "Its labels"].iter().all(|what| remarks.contains(what)), "{remarks}");
    pipeline(&migration, &format!("{} (2)", "é".repeat(251)));

    let _hub = desk.hub();
    desk.json(&["apply", "migrated", "--yes"]);
    assert_eq!(desk.json(&["pipeline", "list", "--published"]).as_array().unwrap().len(), 3);
}

#[test]
fn import_ranks_connections_blanks_and_formats_as_a_migration_does() {
    let desk = Desk::in_memory();
    let (class, mut settings) = query(SALES, "");
    settings["connectionSelection"] = "1b1bd3d4-959d-46d6-a760-d899a3bc15a1:acme".into();
    let blank = |title, id| export(title, directory(""), trash()).replace(r#""read""#, id);
    let formatted = |title, format| export(title, directory("in"), trash()).replace("DELIMITED", format);
    let exports = [
        ("a.json", export("Bare", (class, settings.clone()), trash())),
        ("b.json", with_fragment("Boxed", (class, settings))),
        ("c.json", blank("One", r#""Directory_01""#)),
        ("d.json", blank("Two", r#""Directory_2""#)),
        ("e.json", formatted("Three", "${FORMAT}")),
        ("f.json", formatted("Four", "${KIND}")),
    ];
    fs::write(desk.path("all.zip"), zip(&exports.each_ref().map(|(name, text)| (*name, text.as_bytes())))).unwrap();

    let (_hub, migrated) = (desk.hub(), desk.run(&["migrate", "all.zip"]).out);
    let imported = desk.run(&["pipeline", "import", "all.zip"]).out;
    assert!(migrated.contains(imported.split_once("Imported 6: ").unwrap().1), "{migrated}\n{imported}");
    for line in [
        "2 waiting for secrets or connections, 2 to mend, 2 blocked.",
        "2  Unsupported  Data format given by an expression\n",
        "2  To mend      Directory: Directory is required.\n",
        "2  Connection   One that the export gives no name, with the id 1b1bd3d4…\n",
    ] {
        assert!(migrated.contains(line), "{line}\n{migrated}");
    }
}
