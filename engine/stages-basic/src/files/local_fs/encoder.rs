//! Turns a batch into bytes on any core, before it is known which file they will go to.

use std::sync::Arc;

use millrace_record::format::{WriteOptions, Writer};
use millrace_record::{Record, RecordError};
use millrace_stage::{Encoded, Encoder, Output};

pub struct BatchEncoder(pub Arc<WriteOptions>);

pub struct EncodedBatch {
    /// Up to the first that can be written. These may start a file, and so need its header.
    pub leading: Vec<Record>,
    /// The rest, as they follow any other record.
    pub bytes: Vec<u8>,
    pub count: u64,
    pub refused: Vec<(Record, RecordError)>,
    pub writer: Writer,
    /// The rest as records, where the file's columns may turn out not to be those that `bytes` were written for.
    pub fallback: Vec<Record>,
}

impl Encoder for BatchEncoder {
    fn encode(&self, records: Vec<Record>, _: &mut Output) -> Encoded {
        let (leading, bytes, refused, fallback) = Default::default();
        let mut batch =
            EncodedBatch { leading, bytes, count: 0, refused, writer: Writer::new(self.0.clone()), fallback };
        let mut records = records.into_iter();
        while !batch.writer.has_begun()
            && let Some(record) = records.next()
        {
            // A refusal is met again, and reported, when the leading records are written for real.
            let _ = batch.writer.write(&record, &mut batch.bytes);
            batch.leading.push(record);
        }
        let estimate = batch.bytes.len() * records.len();
        batch.bytes.clear();
        batch.bytes.reserve(estimate.min(1 << 20));
        let keeps_records = batch.writer.matches_columns_by_name();
        for record in records {
            match batch.writer.write(&record, &mut batch.bytes) {
                Ok(()) => batch.count += 1,
                Err(error) => batch.refused.push((record.clone(), error)),
            }
            batch.fallback.extend(keeps_records.then_some(record));
        }
        Box::new(batch)
    }
}
