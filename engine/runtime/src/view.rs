//! Records as the API shows them, and back.

use std::collections::HashMap;
use std::sync::Arc;

use millrace_protocol::{ErrorView, RecordView};
use millrace_record::{ErrorDetails, Header, Misfit, Preview, Record, Source};
use millrace_stage::{Rejected, json};
use serde::Deserialize;

pub fn record(record: &Record) -> RecordView {
    let (Preview { value, types, attributes, field_attributes }, header) = (record.to_preview(), &record.header);
    RecordView {
        id: header.source_id(),
        value,
        types,
        attributes,
        field_attributes,
        creator: header.source().map(|source| source.creator.clone()).unwrap_or_default(),
        stage_path: header.stage_path().to_owned(),
        error: header.error().map(|error| json!(error)),
    }
}

pub fn error(rejected: &Rejected) -> ErrorView {
    let Rejected { record: bad, error } = rejected;
    ErrorView { code: error.code.to_owned(), message: error.message.clone(), record: record(bad) }
}

/// Makes records of views. Those from one place share their source again, by which an error finds its original.
#[derive(Default)]
pub struct Restorer {
    sources: HashMap<(String, String), Arc<Source>>,
    written_to: Vec<String>,
}

impl Restorer {
    /// For records that these destinations have already.
    pub fn written_to(written_to: Vec<String>) -> Self {
        Self { written_to, ..Self::default() }
    }

    pub fn record(&mut self, view: RecordView) -> Result<Record, Misfit> {
        let RecordView { id, value, types, attributes, field_attributes, creator, stage_path, error } = view;
        let split = id.rsplit_once("::").and_then(|(name, position)| Some((name, position.parse().ok()?)));
        let (name, position) = split.unwrap_or((&id, 0));
        let source = self.sources.entry((name.to_owned(), creator)).or_insert_with_key(|(name, creator)| {
            let written_to = self.written_to.clone();
            Arc::new(Source { name: name.clone(), creator: creator.clone(), written_to, ..Source::default() })
        });
        let mut header = Header::new(source.clone(), position);
        if !stage_path.is_empty() {
            header.pass_through(&stage_path);
        }
        if let Some(error) = error {
            let misfit = |error| Misfit { path: "its error".to_owned(), reason: format!("{error}.") };
            header.set_error(ErrorDetails::deserialize(error).map_err(misfit)?);
        }
        Record::from_preview(&Preview { value, types, attributes, field_attributes }, header)
    }
}
