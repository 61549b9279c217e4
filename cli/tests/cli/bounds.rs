//! What an engine's pipelines cannot reach.

use std::fs;
use std::os::unix::fs::symlink;

use reqwest::Method;
use serde_json::{Value, json};

use crate::engine_api::contents;
use crate::{Desk, wait_until};

const OPEN: &str = "an open line";

fn chain(stages: &[(&str, Value)]) -> Value {
    let stage = |(at, (stage_type, settings)): (usize, &(&str, Value))| {
        let inputs = Vec::from_iter(at.checked_sub(1).map(|before| format!("s{before}")));
        json!({"id": format!("s{at}"), "type": stage_type, "inputs": inputs, "settings": settings})
    };
    json!({"format": 1, "name": "Reach", "stages": stages.iter().enumerate().map(stage).collect::<Vec<_>>()})
}

impl Desk {
    fn previewed(&self, request: Value) -> (u16, String) {
        let (status, body) = self.ask_engine(&json!({"allow": "author"}), Method::POST, "/preview", &request);
        (status, body.to_string())
    }

    fn read_folder(&self, folder: &str) -> (u16, String) {
        let settings =
            json!({"directory": self.path(folder), "subfolders": true, "order": "lexicographical", "format": "text"});
        self.previewed(json!({"document": chain(&[("directory", settings)]), "records": 1000}))
    }
}

#[test]
fn no_pipeline_reads_or_writes_a_data_folder_by_any_path() {
    let desk = Desk::new();
    let _hub = desk.hub();
    desk.write("data/open.txt", &format!("{OPEN}\n"));
    desk.write("data/password", "a listed s3cret\n");
    symlink("../hub", desk.path("data/folder")).unwrap();
    symlink("../hub/hub.key", desk.path("data/open.key")).unwrap();
    let _engine = desk.engine_with(&["--credential", "db=file:data/password"], &[]);
    let key = fs::read_to_string(desk.path("hub/hub.key")).unwrap();
    let is_tight = |text: &str| !text.contains(key.trim()) && !text.contains("s3cret");

    for closed in ["hub", "engine", "data/folder", "data/../hub", "engine/files/..", "/proc/self"] {
        let (status, text) = desk.read_folder(closed);
        assert!(status == 422 && text.contains("out_of_bounds"), "{closed}: {text}");
    }
    let tail = |path: &str| json!({"document": chain(&[("file_tail", json!({"files": [{"path": desk.path(path)}], "format": "text"}))])});
    for (status, text) in [desk.read_folder(""), desk.previewed(tail("*/*"))] {
        assert!(status == 200 && text.contains(OPEN) && is_tight(&text), "{text}");
    }
    assert!(is_tight(&desk.previewed(tail("data/open.key")).1));

    let origin = ("dev_raw_data", json!({"data": "{}"}));
    let parsing =
        chain(&[origin.clone(), ("data_parser", json!({"field": "/fileRef", "target": "/", "format": "text"}))]);
    let forged = json!({"value": {"fileRef": desk.path("hub/hub.key")}, "types": {"/fileRef": "FILE_REF"}});
    let given = json!({"s0": {"outputs": [[forged]], "errors": [], "discarded": 0}});
    let (status, text) = desk.previewed(json!({"document": parsing, "given": given}));
    assert!(status == 400 && text.contains("closed to pipelines"), "{text}");

    let by_record = format!("{}/${{record:valueOrDefault('/x', 'folder')}}/out", desk.path("data").display());
    for folder in ["../jobs".to_owned(), by_record] {
        let writing = chain(&[origin.clone(), ("local_fs", json!({"directory": folder}))]);
        let (_, text) = desk.previewed(json!({"document": writing, "write": true}));
        assert!(text.contains("closed to pipelines"), "{text}");
    }
    assert!(!desk.path("hub/out").exists() && contents(&desk.path("engine/jobs")).is_empty());
}

#[test]
fn a_confined_engine_uses_only_its_listed_folders_and_its_own() {
    let desk = Desk::new();
    desk.copying(3, 0);
    desk.write("other/open.txt", OPEN);
    desk.write("engine/files/own.txt", OPEN);
    symlink("../other/open.txt", desk.path("in/link.csv")).unwrap();
    let _hub = desk.hub();
    let _engine = desk.engine_with(&["--allow-folder", "in", "--allow-folder", "out"], &[]);
    assert!(desk.read_folder("other").1.contains("outside the folders"));
    assert!(desk.read_folder("engine/files").1.contains(OPEN) && !desk.read_folder("in").1.contains(OPEN));

    let job = desk.start_job(&[]);
    wait_until("the rows are read", || desk.records_read(&job) == 3);
    desk.json(&["job", "stop", &job]);
    desk.wait_until_inactive(&job);
    desk.assert_copied(3);
}
