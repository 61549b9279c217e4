//! What only Groovy has. A JVM is slow to start, so each test does much with one.

use std::process::Command;

use millrace_stage::json;

use crate::{assert_has, bench, errors, evaluating, failure_of, fed, issue_of, uploads};

#[test]
fn it_uses_uploaded_jars_and_gives_javas_values_their_types() {
    let bench = fed([json!({})]);
    let folder = uploads(&bench, "groovy");
    std::fs::write(folder.join("Loose.groovy"), "class Loose { static one() { 1 } }").unwrap();
    let jar = "import zipfile; zipfile.ZipFile('a lib.jar', 'w').writestr(
        'acme/Packed.groovy', 'package acme; class Packed { static two() { 2L } }')";
    assert!(Command::new("python3").args(["-c", jar]).current_dir(&folder).status().unwrap().success());
    let script = r#"
        import acme.Packed
        records[0].value = [Loose.one(), Packed.two(), 1.10, 0.5d, 0.5f, 'c' as char, "${1 + 1}", new Date(5),
            [1] as byte[], [1] as Set, sdc.createMap(true), sdc.NULL_TIME, new Date(0).toString()]
        output.write(records[0])"#;
    let mut pipeline = evaluating("groovy", json!({"script": script}));
    pipeline.settings.insert("time_zone".to_owned(), json!("GMT+05:30"));
    bench.run(&pipeline);
    assert_eq!(errors(&bench), []);
    let view = bench.sink.views().remove(0);
    let local = "Thu Jan 01 05:30:00 GMT+05:30 1970";
    assert_eq!(view.value, json!([1, 2, "1.10", 0.5, 0.5, "c", "2", 5, "AQ==", [1], {}, null, local]));
    let types: Vec<_> = (0..12).map(|at| view.types[&format!("[{at}]")].as_str()).collect();
    assert_eq!(types.join(" "), "INTEGER LONG DECIMAL DOUBLE FLOAT CHAR STRING DATETIME BYTE_ARRAY LIST LIST_MAP TIME");
}

#[test]
fn a_missing_jar_is_reported_with_the_class_that_it_would_have() {
    let issue =
        issue_of(&bench(), &evaluating("groovy", json!({"init_script": "\nimport com.acme.Absent\nnew Absent()"})));
    assert_eq!(issue.field.as_deref(), Some("init_script"));
    assert_has(&issue.message, "needs the class com.acme.Absent at line 2 of the init script");
    assert_has(&issue.message, "Upload the jar");
}

#[test]
fn validation_shows_the_line_that_does_not_compile() {
    let issue = issue_of(&bench(), &evaluating("groovy", json!({"script": "a = 1\nb = = 2\nc = 3"})));
    assert_eq!((issue.field.as_deref(), issue.code.as_str()), (Some("script"), "SCRIPTING_03"));
    assert_has(&issue.message, "at line 2");
}

#[test]
fn the_time_limit_ends_a_script_and_tells_where_it_was() {
    let (_, message) = failure_of("groovy", json!({"script": "\nThread.sleep(600000)", "time_limit_seconds": 10}));
    assert_eq!(message, "The script passed its time limit of 10 s. It was last seen at line 2.");
}

#[test]
fn the_memory_limit_fails_the_run() {
    let script = "state.all = []\n1000.times { state.all << new byte[1 << 20] }";
    let (code, message) = failure_of("groovy", json!({"script": script, "mode": "record", "memory_limit_mb": 64}));
    assert_eq!(code, "script_memory");
    assert_has(&message, "memory limit of 64 MB at line 2");
}
