//! An origin and a destination that live in a test's memory, and are exactly once.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use millrace_protocol::RecordView;
use millrace_record::Record;
use millrace_record::format::{Charset, JsonLayout, ReadLayout, ReadOptions, Reader};
use millrace_stage::{
    Checkpointed, Destination, Entry, Json, Logic, Origin, Output, Prepared, StageError, Supply, json,
};

/// What the stage of type `feed` reads.
#[derive(Clone, Default)]
pub struct Feed {
    records: Arc<Mutex<Vec<Record>>>,
    furthest: Arc<AtomicUsize>,
}

/// What the stage of type `sink` has been given, less what a restart took back.
#[derive(Clone, Default)]
pub struct Sink(Arc<Mutex<Vec<Record>>>);

struct FeedOrigin {
    feed: Feed,
    next: usize,
}

/// Reads records from JSON values that follow one another.
pub fn records(json: &str) -> Vec<Record> {
    let layout = ReadLayout::Json(JsonLayout::Sequence);
    let options = ReadOptions { layout, charset: Charset::Utf8, max_record_length: 1 << 24, lenient: false };
    Reader::new(json.as_bytes(), Arc::new(options), Arc::default()).map(Result::unwrap).collect()
}

/// A stage without settings, in the role of the basic stage `like`.
fn entry(stage_type: &str, like: &str, logic: impl Fn() -> Logic + Send + Sync + 'static) -> Entry {
    let mut entry = millrace_stages_basic::stages().into_iter().find(|entry| entry.about.stage_type == like).unwrap();
    (entry.definition.stage_type, entry.definition.fields) = (stage_type.to_owned(), Vec::new());
    Entry { build: Arc::new(move |_, _| Ok(logic())), ..entry }
}

impl Feed {
    pub fn add(&self, records: impl IntoIterator<Item = Record>) {
        self.records.lock().unwrap().extend(records);
    }

    pub fn add_json(&self, values: impl IntoIterator<Item = Json>) {
        self.add(records(&values.into_iter().map(|value| format!("{value}\n")).collect::<String>()));
    }

    /// The most records that a run has read, whether or not they were written.
    pub fn furthest(&self) -> usize {
        self.furthest.load(Ordering::Relaxed)
    }

    pub(crate) fn entry(&self) -> Entry {
        let feed = self.clone();
        entry("feed", "dev_raw_data", move || Logic::Origin(Box::new(FeedOrigin { feed: feed.clone(), next: 0 })))
    }
}

impl Origin for FeedOrigin {
    fn restore(&mut self, offset: Option<&Json>) -> Result<(), StageError> {
        self.next = offset.and_then(Json::as_u64).unwrap_or(0) as usize;
        Ok(())
    }

    fn read(&mut self, output: &mut Output) -> Result<Supply, StageError> {
        for record in &self.feed.records.lock().unwrap()[self.next..] {
            if output.is_full() {
                return Ok(Supply::More);
            }
            output.emit(record.clone());
            self.next += 1;
            self.feed.furthest.fetch_max(self.next, Ordering::Relaxed);
        }
        Ok(Supply::Idle(Duration::from_millis(20)))
    }

    fn offset(&self) -> Json {
        json!(self.next)
    }
}

impl Sink {
    pub fn records(&self) -> Vec<Record> {
        self.0.lock().unwrap().clone()
    }

    /// As a preview shows them, with their types and attributes.
    pub fn views(&self) -> Vec<RecordView> {
        let view = |record: &Record| {
            let millrace_record::Preview { value, types, attributes, field_attributes } = record.to_preview();
            RecordView { value, types, attributes, field_attributes, ..RecordView::default() }
        };
        self.0.lock().unwrap().iter().map(view).collect()
    }

    pub fn values(&self) -> Vec<Json> {
        self.views().into_iter().map(|view| view.value).collect()
    }

    pub fn count(&self) -> usize {
        self.0.lock().unwrap().len()
    }

    pub(crate) fn entry(&self, stage_type: &str) -> Entry {
        let sink = self.clone();
        entry(stage_type, "trash", move || Logic::Destination(Box::new(sink.clone())))
    }
}

impl Destination for Sink {
    fn write(&mut self, records: Vec<Record>, _: &mut Output) -> Result<(), StageError> {
        self.0.lock().unwrap().extend(records);
        Ok(())
    }

    fn is_transactional(&self) -> bool {
        true
    }
}

impl Checkpointed for Sink {
    fn restore(&mut self, state: Option<&Json>) -> Result<(), StageError> {
        self.0.lock().unwrap().truncate(state.and_then(Json::as_u64).unwrap_or(0) as usize);
        Ok(())
    }

    fn prepare(&mut self, _closing: bool) -> Result<Prepared, StageError> {
        Ok(Prepared { state: json!(self.count()), flush: None })
    }
}
