//! What an engine keeps of its libraries, and what it refuses.

use std::io::{Cursor, Write};

use millrace_libraries::{Libraries, Policy};
use millrace_model::secrets;
use millrace_protocol::LibraryChange;
use millrace_stage::{Json, json};
use millrace_trials::{Bench, pipeline, stage};
use tempfile::TempDir;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

const MANIFEST: &str = include_str!("../../../docs/examples/text-tools/library.yaml");
const SCRIPT: &str = include_str!("../../../docs/examples/text-tools/initials.js");

fn policy() -> Policy {
    Policy { built_in: millrace_stages_script::stages(), unconfined: vec!["python".to_owned()], ..Policy::default() }
}

fn zipped(members: &[(&str, &str)]) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in members {
        zip.start_file(*name, SimpleFileOptions::default()).unwrap();
        zip.write_all(content.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn with_manifest(manifest: &str) -> Vec<u8> {
    zipped(&[("library.yaml", manifest), ("initials.js", SCRIPT)])
}

fn change(libraries: &mut Libraries, change: Json, body: &[u8]) -> Result<(), String> {
    let change: LibraryChange = serde_json::from_value(change).unwrap();
    libraries.change(&change, body).map_err(|error| error.to_string())
}

fn upload(libraries: &mut Libraries, zip: &[u8]) -> Result<(), String> {
    change(libraries, json!({"action": "upload", "file": "it.zip"}), zip)
}

fn has(libraries: &Libraries, name: &str) -> bool {
    libraries.registry().libraries().iter().any(|library| library == name)
}

#[test]
fn the_example_runs_after_a_restart_also_as_windows_saves_it() {
    let folder = TempDir::new().unwrap();
    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let zip = zipped(&[("tools/library.yaml", &windows(MANIFEST)), ("tools/initials.js", &windows(SCRIPT))]);
    upload(&mut Libraries::open(folder.path(), policy()).unwrap(), &zip).unwrap();

    let bench = Bench::new(Libraries::open(folder.path(), policy()).unwrap().registry().entries().to_vec());
    bench.feed.add_json([json!({"name": "ada  king"}), json!({"name": 7})]);
    let mut initials = stage("text-tools@1.0.0/initials", json!({"field": "name"}));
    initials.id = "initials".to_owned();
    let ran = bench.run(&pipeline([stage("feed", Json::Null), initials, stage("sink", Json::Null)]));
    assert_eq!((bench.sink.values(), ran.counts.records.error), (vec![json!({"name": "A.K."})], 1));
}

#[test]
fn a_bad_zip_is_refused_with_its_fault_and_leaves_nothing() {
    let folder = TempDir::new().unwrap();
    let mut libraries = Libraries::open(folder.path(), policy()).unwrap();
    let edited = |from, to| with_manifest(&MANIFEST.replacen(from, to, 1));
    for (zip, reason) in [
        (b"text".to_vec(), "This zip cannot be used"),
        (zipped(&[("initials.js", SCRIPT)]), "it has no library.yaml"),
        (zipped(&[("library.yaml", MANIFEST)]), "it has no initials.js"),
        (zipped(&[("library.yaml", MANIFEST), ("../../out.js", "")]), "leads out of it"),
        (edited("script: initials.js", "script: ../../switches.json"), "leads out of it"),
        (edited("name: text-tools", "name: ../up"), "cannot name a library"),
        (edited("1.0.0", "1.0.x"), "three numbers"),
        (edited("format: 1", "format: 2"), "reads format 1"),
        (edited("label: Initials", "lable: Initials"), "unknown field `lable`"),
        (edited("name: separator", "name: field"), "two settings are named `field`"),
        (edited("required: true", "kind: secret"), "its name must end in password"),
        (edited("required: true", "kind: choice"), "must have options"),
        (edited("javascript", "cobol"), "no scripts in the language `cobol`"),
        (edited("javascript", "python"), "need the library python"),
    ] {
        let refusal = upload(&mut libraries, &zip).unwrap_err();
        assert!(refusal.contains(reason), "{refusal}");
    }
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);
    assert!(libraries.list().unwrap().iter().all(|library| !library.is_custom));
}

#[test]
fn programs_run_only_once_installed_and_never_against_the_operators_bounds() {
    let folder = TempDir::new().unwrap();
    let open = |policy| Libraries::open(folder.path(), policy).unwrap();
    let (install, uninstall) =
        (json!({"action": "install", "library": "python"}), json!({"action": "uninstall", "library": "python"}));
    let mut libraries = open(policy());
    assert!(has(&libraries, "javascript") && !has(&libraries, "python"));
    assert!(libraries.registry().catalog().uninstalled_stage("python_evaluator").is_some());
    change(&mut libraries, install.clone(), &[]).unwrap();
    upload(&mut libraries, &with_manifest(&MANIFEST.replace("javascript", "python"))).unwrap();
    assert!(change(&mut libraries, uninstall.clone(), &[]).unwrap_err().contains("text-tools@1.0.0 needs it"));
    assert!(has(&open(policy()), "python"));

    let mut confined = open(Policy { is_confined: true, ..policy() });
    assert!(!has(&confined, "python") && !has(&confined, "text-tools@1.0.0"));
    assert!(change(&mut confined, install, &[]).unwrap_err().contains("--install python"));
    let mut pinned = open(Policy { is_confined: true, pinned: vec!["python".to_owned()], ..policy() });
    assert!(
        has(&pinned, "text-tools@1.0.0") && change(&mut pinned, uninstall, &[]).unwrap_err().contains("command line")
    );
}

#[test]
fn an_external_file_stays_in_its_librarys_folder() {
    let folder = TempDir::new().unwrap();
    let mut libraries = Libraries::open(folder.path(), policy()).unwrap();
    let mut act = |action, library, file, body: &str| {
        change(&mut libraries, json!({"action": action, "library": library, "file": file}), body.as_bytes())
    };
    for (library, file) in
        [("python", "../switches.json"), ("python", ""), ("python", ".."), ("..", "a.py"), ("shell", "a.py")]
    {
        assert!(
            act("add_file", library, file, "").is_err() && act("remove_file", library, file, "").is_err(),
            "{file}"
        );
    }
    for (action, file, body) in
        [("add_file", "a.py", "1"), ("add_file", "b.py", ""), ("add_file", "a.py", "two"), ("remove_file", "b.py", "")]
    {
        act(action, "python", file, body).unwrap();
    }
    let files = libraries.list().unwrap().into_iter().flat_map(|library| library.files);
    assert_eq!(files.map(|file| (file.name, file.bytes)).collect::<Vec<_>>(), [("a.py".to_owned(), 3)]);
}

#[test]
fn hub_and_engine_bind_a_custom_stages_secret_alike_in_every_version() {
    let folder = TempDir::new().unwrap();
    let mut libraries = Libraries::open(folder.path(), policy()).unwrap();
    let hubs = libraries.registry();
    let manifest = MANIFEST.replace("name: separator", "name: url").replace("name: field", "name: api_key");
    upload(&mut libraries, &with_manifest(&manifest.replace("required: true", "kind: secret"))).unwrap();
    let slots = |version: &str, url: &str, stages: &millrace_stage::Registry| {
        let mut stage = stage(&format!("text-tools@{version}/initials"), json!({"api_key": "k", "url": url}));
        stage.id = "it".to_owned();
        secrets::slots(&pipeline([stage]), stages.catalog())
    };
    let at_engine = slots("1.0.0", "here", &libraries.registry());
    assert_eq!((at_engine.len(), &at_engine), (1, &slots("2.0.0", "here", &hubs)));
    assert_ne!(at_engine, slots("1.0.0", "there", &hubs));
}
