//! `millrace migrate`, and the commands that its report gives.

mod exports;
mod hub;
mod offsets;

use std::fs;
use std::io::{Cursor, Write};
use std::process::Command;

use serde_json::{Value, json};
use walkdir::WalkDir;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use self::exports::{config, directory, export, query, trash, with_fragment};
use crate::Desk;

const SALES: &str = "jdbc:postgresql://db.invalid/sales";

fn report(desk: &Desk) -> String {
    fs::read_to_string(desk.path("migrated/migration-report.md")).unwrap()
}

fn pipeline<'a>(migration: &'a Value, name: &str) -> &'a Value {
    migration["pipelines"].as_array().unwrap().iter().find(|one| one["name"] == name).unwrap()
}

/// The lines of the report's blocks of commands, but for the one that finds a token.
fn commands(report: &str) -> Vec<String> {
    let blocks = report.split("```sh\n").skip(1).flat_map(|block| block.split("```").next().unwrap().lines());
    blocks.filter(|line| !line.contains("MILLRACE_TOKEN")).map(str::to_owned).collect()
}

/// Runs them in a shell, in the report's folder, and answers yes to every question.
fn follow(desk: &Desk, commands: &[String]) {
    let millrace = desk.command(&[]);
    let script = format!("set -e\nmillrace() {{ echo y | \"$0\" \"$@\"; }}\n{}", commands.join("\n"));
    let mut shell = Command::new("sh");
    shell.arg("-c").arg(&script).arg(millrace.get_program()).current_dir(desk.path("migrated"));
    let output = shell.envs(millrace.get_envs().filter_map(|(name, value)| Some((name, value?)))).output().unwrap();
    assert!(output.status.success(), "{script}\n{}", String::from_utf8_lossy(&output.stderr));
}

fn zip(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in members {
        writer.start_file(*name, SimpleFileOptions::default()).unwrap();
        writer.write_all(content).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

#[test]
fn all_that_opens_is_converted_and_ranked_as_the_hubs_import_ranks_it() {
    let desk = Desk::in_memory();
    let lacking = |title, class| export(title, (class, json!({})), trash());
    let inner = zip(&[("../b.json", lacking("Tape <b>2</b> | [x]", "TapeDSource").as_bytes())]);
    let outer = zip(&[
        ("inner.zip", &inner),
        ("abacus.json", lacking("Abacus", "AbacusDSource").as_bytes()),
        ("tape.json", lacking("Tape", "TapeDSource").as_bytes()),
        ("copy.json", export("Copy", directory("in"), trash()).as_bytes()),
        ("again.json", export("Copy", directory(""), trash()).as_bytes()),
        ("cut.json", b"{\"pipelineConfig\":"),
    ]);
    desk.write("exports/notes.txt", "Not for Millrace");
    fs::write(desk.path("exports/all.zip"), outer).unwrap();

    let answer = desk.run(&["migrate", "exports"]);
    let ranking = "1 ready, 1 to mend, 3 blocked.\nWhat holds them up, most common first:\n    2  Unsupported  Tape";
    assert!(answer.code == 0 && answer.out.contains(&format!("Converted 5 pipelines: {ranking}")), "{}", answer.out);
    let report = report(&desk);
    assert!(
        report.contains("| `all.zip/cut.json` | it is not valid JSON") && !report.contains("notes.txt"),
        "{report}"
    );
    assert!(report.contains(r"[Tape \<b\>2\</b\> \| \[x\]](pipelines/tape-b-2-b-x.yaml)"), "{report}");
    assert!(report.contains("[Copy (2)](pipelines/copy-2.yaml)\n\n- **To mend:** Directory is required."), "{report}");
    assert_eq!(desk.run(&["check", "migrated/pipelines/copy.yaml"]).code, 0);

    let _hub = desk.hub();
    let imported = desk.run(&["pipeline", "import", "exports/all.zip"]).out;
    assert!(answer.out.contains(imported.split_once("Imported 5: ").unwrap().1), "{imported}");
}

#[test]
fn repeated_logins_are_shared_and_the_reports_commands_supply_every_secret() {
    let desk = Desk::in_memory();
    desk.write("exports/a.json", &export("Orders", query(SALES, "s3cret-one"), trash()));
    desk.write("exports/b.json", &export("Refunds", query(SALES, "s3cret-one"), trash()));
    desk.write("exports/c.json", &export("Bob's $HOME", query(SALES, "s3cret-two"), trash()));
    desk.write(
        "exports/d.json",
        &export("In a URL", query(&format!("{SALES}?password=s3cret-3"), "s3cret-4"), trash()),
    );
    for name in ["East", "West"] {
        let parameters = json!({"URL": SALES, "LOGIN": if name == "East" { "s3cret-five" } else { "" }});
        let config = config(name, &parameters, query("${URL}", "${LOGIN}"), trash());
        desk.write(&format!("exports/{name}.json"), &json!({"pipelineConfig": config}).to_string());
    }
    desk.write("exports/e.json", &export("Vault", query(SALES, "${credential:get('jks', 'all', 'sales')}"), trash()));

    let migration = desk.json(&["migrate", "exports"]);
    assert_eq!(migration["overview"]["waiting"], 7, "{migration:#}");
    let [shared] = migration["shared_connections"].as_array().unwrap().as_slice() else { panic!("{migration:#}") };
    assert_eq!(
        (&shared["name"], &shared["pipelines"]),
        (&json!("Database db.invalid/sales"), &json!(["Orders", "Refunds"]))
    );
    let files = WalkDir::new(desk.path("migrated")).into_iter().flatten().filter(|entry| entry.path().is_file());
    let everything: String = files.map(|file| fs::read_to_string(file.path()).unwrap()).collect();
    assert!(!everything.contains("s3cret") && !migration.to_string().contains("s3cret"), "{everything}");
    assert!(everything.contains("--credential sales=file:PATH"));

    let _hub = desk.hub();
    let is_for_hub =
        |line: &String| !["millrace job", "millrace run", "--"].iter().any(|start| line.starts_with(start));
    let commands = commands(&report(&desk)).into_iter().filter(is_for_hub).map(|line| line.replace("=''", "=typed"));
    follow(&desk, &commands.collect::<Vec<_>>());
    assert_eq!(desk.json(&["pipeline", "list", "--published"]).as_array().unwrap().len(), 7);
    assert_eq!(desk.json(&["pipeline", "list", "--drafts"]), json!([]));
    let file = "migrated/pipelines/east.yaml";
    assert_eq!(desk.json(&["apply", "migrated", "--yes"])["applied"], false);
    desk.write(file, &fs::read_to_string(desk.path(file)).unwrap().replace("FROM orders", "FROM sales"));
    let edit = desk.run(&["apply", "migrated", "--yes"]);
    assert!(edit.out.contains("It is published as v2."), "{}{}", edit.out, edit.err);
    let password = || {
        let id = desk.json(&["connection", "list"])[0]["id"].clone();
        desk.get(&format!("/connections/{}", id.as_str().unwrap()))["settings"]["password"].to_string()
    };
    let sealed = password();
    assert!(sealed.contains("millrace-secret:"), "{sealed}");

    let again = desk.run(&["connection", "save", "migrated/connections.yaml"]);
    assert!(again.err.contains("stays as it is") && password() == sealed, "{}", again.err);
}

#[test]
fn a_fragment_gets_its_secret_or_its_connection_after_its_pipeline_is_on_the_hub() {
    let desk = Desk::in_memory();
    let (class, mut settings) = query(SALES, "");
    settings["connectionSelection"] = "Warehouse".into();
    desk.write("exports/a.json", &with_fragment("Typed", query(SALES, "s3cret")));
    desk.write("exports/b.json", &with_fragment("Named", (class, settings)));
    let migration = desk.json(&["migrate", "exports"]);
    assert_eq!(
        (&migration["overview"]["waiting"], &migration["embedded"][1]["name"]),
        (&json!(2), &json!("Source (2)"))
    );

    let told = report(&desk);
    for words in [
        "which makes 4 in all",
        "It publishes 2, stores 2 drafts,",
        "it publishes 2 fragments that cannot run yet",
        "(fragments/source.yaml) (fragment) | Waiting |",
        "(fragments/source-2.yaml) (fragment) | Waiting |",
    ] {
        assert!(told.contains(words), "{words}\n{told}");
    }

    let _hub = desk.hub();
    desk.json(&["apply", "migrated", "--yes"]);
    desk.write(
        "migrated/connections-to-fill-in.yaml",
        "{name: Warehouse, type: database, settings: {url: 'sqlite:w'}}",
    );
    let commands =
        commands(&report(&desk)).into_iter().filter(|line| !line.contains(" job ") && !line.contains(" run "));
    let commands = commands.filter(|line| line != "millrace apply .").map(|line| line.replace("=''", "=typed"));
    follow(&desk, &commands.collect::<Vec<_>>());
    assert_eq!(desk.json(&["apply", "migrated", "--yes"])["applied"], false);
    assert_eq!(desk.json(&["pipeline", "list", "--published"]).as_array().unwrap().len(), 2);
}

#[test]
fn nothing_is_overwritten_and_a_folder_without_pipelines_is_refused() {
    let desk = Desk::new();
    desk.write("list.json", r#"{"shopping": []}"#);
    let empty = desk.run(&["migrate", "."]);
    assert!(empty.code == 1 && empty.err.contains("list.json: it is not a pipeline"), "{}", empty.err);
    assert!(desk.run(&["migrate", "absent"]).err.contains("cannot read absent") && !desk.path("migrated").exists());

    desk.write("copy.json", &export("Copy", directory("in"), trash()));
    desk.json(&["migrate", "."]);
    desk.write("migrated/pipelines/copy.yaml", "format: 1\nname: Edited\n");
    let refused = desk.run(&["migrate", "copy.json", "--out", "migrated"]);
    assert!(refused.code == 2 && refused.err.contains("migrated is not empty"), "{}", refused.err);
    let second = desk.json(&["migrate", "."]);
    assert_eq!(
        (&second["report"], &second["overview"]["ready"]),
        (&json!("migrated-2/migration-report.md"), &json!(1))
    );
    assert_eq!(second["pipelines"].as_array().unwrap().len(), 1);
    assert!(fs::read_to_string(desk.path("migrated/pipelines/copy.yaml")).unwrap().contains("Edited"));
}
