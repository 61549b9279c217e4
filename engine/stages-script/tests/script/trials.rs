//! The shared trials, with scripts that page through a small server.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use millrace_model::Stage;
use millrace_stage::{Context, Entry, json};
use millrace_trials::{Link, OriginRig, origin_trials, stage};
use tempfile::TempDir;

const PAGE: usize = 10;

/// An outage fails the run.
const PYTHON: &str = "
import json, socket
at = int(sdc.lastOffsets.get('lines', 0))
while not sdc.isStopped():
    with socket.create_connection(('127.0.0.1', int(sdc.userParams['port']))) as server:
        server.sendall(b'%d\\n' % at)
        page = json.load(server.makefile())
    batch = sdc.createBatch()
    for line in page:
        at += 1
        record = sdc.createRecord(f'lines::{at}')
        try:
            record.value = json.loads(line)
            batch.add(record)
        except ValueError as reason:
            batch.addError(record, reason)
    batch.process('lines', at)
    if not page: sdc.sleep(100)";

/// It waits out an outage itself, which saves starting JVMs.
const GROOVY: &str = r#"
    def json = new groovy.json.JsonSlurper(), at = (sdc.lastOffsets.lines ?: '0').toInteger()
    while (!sdc.isStopped()) {
        def page = [], batch = sdc.createBatch()
        try {
            new Socket('127.0.0.1', sdc.userParams.port.toInteger()).withStreams { from, to ->
                to.write("$at\n".bytes)
                page = json.parseText(from.text)
            }
        } catch (e) {
            sdc.log.warn('The server does not answer', e)
        }
        for (line in page) {
            def record = sdc.createRecord("lines::${++at}")
            try {
                record.value = json.parseText(line)
                batch.add(record)
            } catch (e) {
                batch.addError(record, e)
            }
        }
        batch.process('lines', at)
        if (!page) sdc.sleep(100)
    }"#;

/// It has no network, so it looks at an uploaded file, and the trials of a link do not apply.
const JAVASCRIPT: &str = "
    let at = Number(sdc.lastOffsets.lines ?? 0);
    while (!sdc.isStopped()) {
      const page = load('lines.js').slice(at, at + 10), batch = sdc.createBatch();
      for (const line of page) {
        const record = sdc.createRecord(`lines::${++at}`);
        try {
          record.value = JSON.parse(line);
          batch.add(record);
        } catch (reason) {
          batch.addError(record, reason);
        }
      }
      batch.process('lines', at);
      if (!page.length) sdc.sleep(100);
    }";

struct Pages {
    stage_type: &'static str,
    script: &'static str,
    lines: Arc<Mutex<Vec<String>>>,
    link: Link,
    uploads: TempDir,
}

impl Pages {
    fn new(stage_type: &'static str, script: &'static str) -> Self {
        crate::take_turns(stage_type);
        let (listener, lines) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::<Mutex<Vec<String>>>::default());
        let (link, served) = (Link::to(listener.local_addr().unwrap().port()), lines.clone());
        std::thread::spawn(move || {
            for (stream, lines) in listener.incoming().flatten().zip(std::iter::repeat(served)) {
                std::thread::spawn(move || serve(&stream, &lines));
            }
        });
        let pages = Self { stage_type, script, lines, link, uploads: TempDir::new().unwrap() };
        pages.add([]);
        pages
    }

    fn add(&self, more: impl IntoIterator<Item = String>) {
        let mut lines = self.lines.lock().unwrap();
        lines.extend(more);
        if self.script == JAVASCRIPT {
            let draft = self.uploads.path().join("draft");
            std::fs::write(&draft, json!(*lines).to_string()).unwrap();
            std::fs::rename(&draft, draft.with_file_name("lines.js")).unwrap();
        }
    }
}

fn serve(mut stream: &TcpStream, lines: &Mutex<Vec<String>>) -> Option<()> {
    let at = BufReader::new(stream).lines().next()?.ok()?.parse().ok()?;
    let page = json!(lines.lock().unwrap().iter().skip(at).take(PAGE).collect::<Vec<_>>());
    stream.write_all(page.to_string().as_bytes()).ok()
}

impl OriginRig for Pages {
    const IS_EXACT: bool = true;

    fn stages(&self) -> Vec<Entry> {
        let with_uploads = |entry: Entry| {
            let (build, folder) = (entry.build.clone(), Some(PathBuf::from(self.uploads.path())));
            let build = move |settings: &_, context: &Context| {
                build(settings, &Context { external_dir: folder.clone(), ..context.clone() })
            };
            Entry { build: Arc::new(build), ..entry }
        };
        millrace_stages_script::stages().into_iter().map(with_uploads).collect()
    }

    fn origin(&self) -> Stage {
        stage(
            self.stage_type,
            json!({"script": self.script, "parameters": [{"name": "port", "value": self.link.port()}]}),
        )
    }

    fn link(&self) -> &Link {
        &self.link
    }

    fn supply(&self, ids: Range<i64>, text: &str) {
        self.add(ids.map(|id| json!({"id": id, "text": text}).to_string()));
    }

    fn supply_bad(&self) {
        self.add(["no JSON".to_owned()]);
    }
}

origin_trials!(python, Pages::new("python_origin", PYTHON));
origin_trials!(groovy, Pages::new("groovy_origin", GROOVY));
millrace_trials::trials!(origin, javascript, Pages::new("javascript_origin", JAVASCRIPT), restart, rejected_record);
