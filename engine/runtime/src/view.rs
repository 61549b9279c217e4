//! Records as the API shows them.

use millrace_protocol::{ErrorView, RecordView};
use millrace_record::Record;
use millrace_stage::Rejected;

pub fn record(record: &Record) -> RecordView {
    let preview = record.to_preview();
    RecordView {
        id: record.header.source_id(),
        value: preview.value,
        types: preview.types,
        attributes: preview.attributes,
    }
}

pub fn error(rejected: &Rejected) -> ErrorView {
    let Rejected { record: bad, error } = rejected;
    ErrorView { code: error.code.to_owned(), message: error.message.clone(), record: record(bad) }
}
