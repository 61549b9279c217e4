//! Where a script's own words go: what it logs, and what it prints.

use std::io::{BufRead, BufReader, PipeWriter, Read};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::time::Duration;

use millrace_stage::{Context, Log};
use serde::Deserialize;

use crate::settings::SecretParameter;

const LINE_BYTES: usize = 8 * 1024;
/// How much of the last output is kept, to explain a failure.
const TAIL_BYTES: usize = 2 * 1024;
/// How long that is waited for, since a process in the background can keep the pipe open.
const TAIL_PATIENCE: Duration = Duration::from_secs(1);

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Debug,
    Info,
    Warn,
    Error,
}

/// Cheap to clone.
#[derive(Clone)]
pub struct Journal {
    stage: Arc<str>,
    hub: Option<Log>,
    secrets: Arc<[String]>,
}

/// What a process prints, on its way to a journal.
pub struct Console {
    tail: Arc<Mutex<String>>,
    closed: mpsc::Receiver<()>,
}

impl Journal {
    pub fn new(context: &Context, goes_to_hub: bool, secrets: &[SecretParameter]) -> Self {
        // Line by line, since that is how printed text comes.
        let lines = secrets.iter().flat_map(|row| row.value.expose().lines()).filter(|line| !line.trim().is_empty());
        let mut secrets: Vec<_> = lines.map(str::to_owned).collect();
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        let hub = goes_to_hub.then(|| context.log.clone());
        Self { stage: context.stage_id.as_str().into(), hub, secrets: secrets.into() }
    }

    /// Blanks out the stage's secrets, and cuts the text to a bounded length.
    pub fn tidy(&self, text: &str) -> String {
        let mut text = self.secrets.iter().fold(text.to_owned(), |text, secret| text.replace(secret, "[secret]"));
        text.truncate(text.floor_char_boundary(LINE_BYTES));
        text
    }

    pub fn write(&self, level: Level, text: &str) {
        let (stage, text) = (&*self.stage, self.tidy(text));
        match (level, &self.hub) {
            (Level::Debug, _) => tracing::debug!(stage, "{text}"),
            (Level::Info, Some(hub)) => hub.info(text),
            (Level::Warn, Some(hub)) => hub.warn(text),
            (Level::Error, Some(hub)) => hub.error(text),
            (Level::Info, None) => tracing::info!(stage, "{text}"),
            (Level::Warn, None) => tracing::warn!(stage, "{text}"),
            (Level::Error, None) => tracing::error!(stage, "{text}"),
        }
    }

    /// The console, and the pipe to give a process as its output.
    pub fn console(&self) -> std::io::Result<(Console, PipeWriter)> {
        let ((reader, writer), (open, closed)) = (std::io::pipe()?, mpsc::channel());
        let (journal, tail) = (self.clone(), Arc::<Mutex<String>>::default());
        let console = Console { tail: tail.clone(), closed };
        std::thread::Builder::new().name("script-console".to_owned()).spawn(move || {
            let (_open, mut reader, mut line) = (open, BufReader::new(reader), Vec::new());
            while reader.by_ref().take(LINE_BYTES as u64).read_until(b'\n', &mut line).is_ok_and(|count| count > 0) {
                let text = String::from_utf8_lossy(&line);
                journal.write(Level::Info, text.trim_end());
                let mut tail = tail.lock().unwrap_or_else(PoisonError::into_inner);
                tail.push_str(&journal.tidy(&text));
                let surplus = tail.ceil_char_boundary(tail.len().saturating_sub(TAIL_BYTES));
                tail.drain(..surplus);
                line.clear();
            }
        })?;
        Ok((console, writer))
    }
}

impl Console {
    /// The last output of a process that has ended.
    pub fn tail(&self) -> String {
        let _ = self.closed.recv_timeout(TAIL_PATIENCE);
        self.tail.lock().unwrap_or_else(PoisonError::into_inner).trim().to_owned()
    }
}
