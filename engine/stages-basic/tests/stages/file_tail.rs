//! How File Tail follows files that grow, are rotated and are cut short.

use std::fs::{self, File};
use std::io::Write;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use md5::{Digest, Md5};
use millrace_record::Record;
use millrace_stage::streamsets::Translation;
use millrace_stage::{BatchLimit, Context, Json, Logic, Origin, Output, Supply, Upload, json};

use crate::disk::Disk;
use crate::harness::{REGISTRY, build, values};

const APP: &str = "files:\n  - path: log/app.log";

/// A File Tail that either runs on, or is killed and started again after each record.
struct Tail {
    disk: Disk,
    settings: String,
    restarts: bool,
    origin: Option<Box<dyn Origin>>,
}

impl Tail {
    fn both_ways(settings: &str) -> [Tail; 2] {
        [false, true].map(|restarts| Tail { disk: Disk::new(), settings: settings.to_owned(), restarts, origin: None })
    }

    fn append(&self, name: &str, text: impl AsRef<[u8]>) {
        let path = self.disk.path(&format!("log/{name}"));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        File::options().create(true).append(true).open(path).unwrap().write_all(text.as_ref()).unwrap();
    }

    fn rename(&self, from: &str, to: &str) {
        fs::rename(self.disk.path("log").join(from), self.disk.path("log").join(to)).unwrap();
    }

    /// Starts where Data Collector was in the file `name` of the followed `log`, as that file is now.
    fn inherit(&mut self, log: &str, name: &str, position: i64) {
        let (folder, head) = (self.disk.path("log"), fs::read(self.disk.path("log").join(name)).unwrap());
        let hash = BASE64_STANDARD.encode(Md5::digest(&head));
        let file =
            json!({"path": folder.join(name), "headHash": hash, "headLen": head.len(), "inode": "(dev=1,ino=1)"});
        let places =
            json!({format!("{}||null", folder.join(log).display()): format!("{position}::{file}"), "/b||": ""});
        let theirs = json!({"version": 2, "offsets": {Upload::POLL_KEY: places.to_string()}});
        let accept = REGISTRY.get("file_tail").unwrap().accept_offset;
        let offset = accept(&Default::default(), Upload::read(&theirs).unwrap()).unwrap();
        let Logic::Origin(mut origin) = self.disk.build("file_tail", &self.settings, "engine") else { panic!() };
        origin.restore(Some(&offset)).unwrap();
        self.origin = Some(origin);
    }

    fn step(&mut self, records: usize) -> (Output, Supply) {
        if self.restarts || self.origin.is_none() {
            let Logic::Origin(mut origin) = self.disk.build("file_tail", &self.settings, "engine") else {
                panic!("File Tail is not an origin");
            };
            origin.restore(self.origin.take().map(|killed| killed.offset()).as_ref()).unwrap();
            self.origin = Some(origin);
        }
        let mut output = Output::limited(BatchLimit { records, bytes: usize::MAX, may_defer: false });
        let supply = self.origin.as_mut().unwrap().read(&mut output).unwrap();
        (output, supply)
    }

    /// All that there is: each record's text, each error's code, and each event with its file.
    fn read(&mut self) -> String {
        let mut found = Vec::new();
        loop {
            let (output, supply) = self.step(1);
            found.extend(output.lanes[0].iter().map(|record| field(record, "text")));
            let file = |record| field(record, "fileName").rsplit('/').next().unwrap().to_owned();
            found.extend(output.lanes[1].iter().map(|record| format!("{}({})", field(record, "event"), file(record))));
            found.extend(output.rejected.iter().map(|bad| bad.error.code.to_owned()));
            if matches!(supply, Supply::Idle(_)) {
                return found.join(" ");
            }
        }
    }
}

fn field(record: &Record, name: &str) -> String {
    record.value.as_map().unwrap().get(name).unwrap().as_str().unwrap().to_owned()
}

#[test]
fn a_line_is_read_once_it_is_whole() {
    for mut tail in Tail::both_ways(APP) {
        tail.append("app.log", "");
        assert_eq!(tail.read(), "");
        tail.append("app.log", b"\xef\xbb\xbfa\r\nb\xc3");
        assert_eq!(tail.read(), "START(app.log) a");
        tail.append("app.log", b"\xa9\n\xe9\n");
        assert_eq!(tail.read(), "bé é");
    }
}

#[test]
fn renamed_files_are_finished_before_the_new_one() {
    for mut tail in Tail::both_ways(APP) {
        tail.append("app.log", "a\n");
        assert_eq!(tail.read(), "START(app.log) a");
        tail.rename("app.log", "app.log.1");
        tail.append("app.log", "");
        assert_eq!(tail.read(), "");
        tail.append("app.log.1", "late\nunended");
        tail.append("app.log", "b\n");
        tail.rename("app.log.1", "app.log.2");
        tail.rename("app.log", "app.log.1");
        tail.append("app.log", "c\n");
        assert_eq!(tail.read(), "late unended END(app.log.2) START(app.log.1) b END(app.log.1) START(app.log) c");
        tail.append("app.log", "d\n");
        tail.rename("app.log", "app.log-20240301");
        tail.append("app.log", "e\n");
        fs::remove_file(tail.disk.path("log/app.log.1")).unwrap();
        assert_eq!(tail.read(), "d END(app.log-20240301) START(app.log) e");
    }
}

#[test]
fn after_copy_and_truncate_the_copy_is_finished() {
    for mut tail in Tail::both_ways(APP) {
        tail.append("app.log", "a\n");
        tail.read();
        tail.append("app.log", "b\n");
        fs::copy(tail.disk.path("log/app.log"), tail.disk.path("log/app.log.1")).unwrap();
        tail.disk.write("log/app.log", "longer than before\n");
        assert_eq!(tail.read(), "b END(app.log.1) START(app.log) longer than before");
    }
}

#[test]
fn a_truncated_file_is_read_afresh_and_a_known_loss_is_reported() {
    for mut tail in Tail::both_ways(APP) {
        tail.append("app.log", "a\n");
        tail.read();
        tail.disk.write("log/app.log", "\0\0b\nunread");
        assert_eq!(tail.read(), "END(app.log) START(app.log) b");
        tail.disk.write("log/app.log", "");
        assert_eq!(tail.read(), "ERROR(app.log) TAIL_11");
        tail.append("app.log", "c\n");
        assert_eq!(tail.read(), "START(app.log) c");
    }
}

#[test]
fn each_naming_has_its_order() {
    let namings = [
        ("app.log", "naming: reverse_counter", ["app.log.10", "app.log.9", "app.log"]),
        ("app.log", "naming: month", ["app.log.2023-12", "app.log.2024-08", "app.log"]),
        ("app.log", "naming: minute", ["app.log.2024-03-01-09-59", "app.log.2024-03-01-10-00", "app.log"]),
        ("app.log", "naming: alphabetical\n    first_file: app.log.a", ["app.log.a", "app.log.b", "app.log"]),
        ("app-{PATTERN}.log", "naming: pattern\n    pattern: '\\d+'", ["app-01.log", "app-02.log", "app-10.log"]),
    ];
    for (path, naming, names) in namings {
        for mut tail in Tail::both_ways(&format!("files:\n  - path: 'log/{path}'\n    {naming}")) {
            names.iter().chain(&["app.log.1.gz", "app-x.log"]).for_each(|name| tail.append(name, "same\n"));
            let [a, b, c] = names;
            assert_eq!(tail.read(), format!("START({a}) same END({a}) START({b}) same END({b}) START({c}) same"));
        }
    }
}

#[test]
fn a_wildcard_follows_each_log_once_and_tags_its_records() {
    let [mut tail, _] = Tail::both_ways("files:\n  - {path: 'log/**/*', tag: web}\nformat: json");
    tail.append("a.log.1", "1\n");
    tail.append("a.log", "{oops\n2\n");
    tail.append("sub/b.log", "3\n");
    let (output, _) = tail.step(99);
    assert_eq!(values(&output.lanes[0]), [1, 2, 3]);
    let attributes = ["tag", "filename", "offset"].map(|name| output.lanes[0][1].header.attribute(name).unwrap());
    assert_eq!(attributes, ["web", "a.log", "6"]);
    assert!(output.rejected[0].error.message.starts_with("a.log, byte 0: The record is not valid JSON"));
}

#[test]
fn a_multiline_record_waits_for_the_next_or_for_quiet() {
    for mut tail in Tail::both_ways(&format!("{APP}\nfirst_line: E.*\nmultiline_wait_millis: 0")) {
        tail.append("app.log", "E1\r\n at x\r\n");
        assert_eq!(tail.read(), "START(app.log)");
        tail.append("app.log", " at y\nE2\n");
        assert_eq!(tail.read(), "E1\n at x\n at y");
        tail.rename("app.log", "app.log.1");
        tail.append("app.log", "E3\n");
        assert_eq!(tail.read(), "E2 END(app.log.1) START(app.log)");
    }
    let [mut tail, _] = Tail::both_ways(&format!("{APP}\nfirst_line: E.*\nmultiline_wait_millis: 30"));
    tail.append("app.log", "E1\n at x\nE2\n");
    assert_eq!(tail.read(), "START(app.log) E1\n at x E2");
}

#[test]
fn an_endless_line_costs_one_error() {
    let [mut tail, _] = Tail::both_ways(APP);
    tail.append("app.log", "x".repeat(17 << 20) + "\na\n");
    assert_eq!(tail.read(), "START(app.log) TAIL_12 a");
}

#[test]
fn only_a_rotated_file_is_archived_and_only_by_a_commit() {
    for mut tail in Tail::both_ways(&format!("{APP}\nafter_reading: archive\narchive_directory: log/done")) {
        tail.append("app.log.1", "a\n");
        tail.append("app.log", "b\n");
        tail.read();
        tail.rename("app.log.1", "app.log.2");
        assert_eq!(tail.disk.names("log"), ["app.log", "app.log.2"]);
        let origin = tail.origin.as_mut().unwrap();
        let offset = origin.offset();
        (0..2).for_each(|_| origin.commit(&offset).unwrap());
        assert_eq!(tail.disk.names("log"), ["app.log", "done/app.log.2"]);
        assert_eq!(tail.read(), "");
    }
}

#[test]
fn an_import_keeps_its_results_and_its_events() {
    let read = |format: Json, content: &str| {
        let mut original = json!({
            "conf.fileInfos": [{"fileFullPath": "app-${PATTERN}.log", "fileRollMode": "PATTERN", "patternForToken": "."}],
            "conf.multiLineMainPattern": "E.*",
        });
        original.as_object_mut().unwrap().extend(format.as_object().cloned().unwrap());
        let mut translation = Translation::new(5, original.as_object().cloned().unwrap(), Vec::new());
        (REGISTRY.get("file_tail").unwrap().translate)(&mut translation);
        let disk = Disk::new();
        disk.write("app-1.log", content);
        let context = Context { base_dir: disk.path(""), wants_events: true, ..Context::default() };
        let Ok(Logic::Origin(mut origin)) = build("file_tail", &translation.finish().settings, &context) else {
            panic!("the import cannot be built");
        };
        let mut output = Output::new(2);
        origin.read(&mut output).unwrap();
        assert_eq!(output.events[0].header.attribute("sdc.event.type").unwrap(), "START");
        assert_eq!(values(&output.events), values(&output.lanes[1]));
        json!(values(&output.lanes[0]))
    };
    assert_eq!(read(json!({"conf.dataFormat": "TEXT"}), "E1\n at x\nE2\n"), json!([{"text": "E1\n at x\n"}]));
    let grok = json!({
        "conf.dataFormat": "LOG",
        "conf.dataFormatConfig.logMode": "GROK",
        "conf.dataFormatConfig.grokPattern": "E%{GREEDYDATA:message}",
    });
    assert_eq!(read(grok, "E1\n at x\nE2\n"), json!([{"message": "1\n at x"}]));
}

#[test]
fn it_carries_on_from_data_collectors_offset() {
    // The file's content, their position in it, and what is left of it once it has been written to and rotated.
    for (content, position, rest) in
        [("é1\né2\n", 4, "é2 late"), ("é1\né2\n", -2, "é2 late"), ("é1\né2\n", 0, "é1 é2 late")]
    {
        for mut tail in Tail::both_ways(APP) {
            tail.append("app.log.1", "old\n");
            tail.append("app.log", content);
            tail.inherit("app.log", "app.log", position);
            tail.append("app.log", "late\n");
            tail.rename("app.log.1", "app.log.2");
            tail.rename("app.log", "app.log.1");
            tail.append("app.log", "new\n");
            let read = tail.read();
            let lines: Vec<_> = read.split(' ').filter(|word| !word.contains('(')).collect();
            assert_eq!(lines.join(" "), format!("{rest} new"), "from {position}");
        }
    }
}

#[test]
fn data_collectors_file_may_be_empty_finished_or_gone() {
    let lines = |tail: &mut Tail| tail.read().split(' ').filter(|word| !word.contains('(')).collect::<String>();
    for mut tail in Tail::both_ways(APP) {
        tail.append("app.log.1", "old\n");
        tail.append("app.log", "");
        tail.inherit("app.log", "app.log", 0);
        assert_eq!(lines(&mut tail), "");
        tail.append("app.log", "new\n");
        assert_eq!(lines(&mut tail), "new");
    }
    for is_gone in [false, true] {
        for mut tail in Tail::both_ways("files:\n  - {path: 'log/app-{PATTERN}.log', naming: pattern}") {
            (1..=3).for_each(|day| tail.append(&format!("app-{day}.log"), format!("day{day}\n")));
            tail.inherit("app-${PATTERN}.log", "app-2.log", i64::MAX);
            if is_gone {
                fs::remove_file(tail.disk.path("log/app-2.log")).unwrap();
            }
            assert_eq!(lines(&mut tail), "day3");
        }
    }
}
