//! Turns a batch into bytes on any core, before it is known which file they will go to.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use millrace_record::format::{WriteOptions, Writer};
use millrace_record::{Record, RecordError};
use millrace_stage::{Encoded, Encoder, Output};

/// The most room that is made before it is known to be needed.
const MAX_ROOM_BYTES: usize = 1 << 20;

pub struct BatchEncoder {
    options: Arc<WriteOptions>,
    /// The most bytes that a batch has taken. Each starts with that room, as growing would copy it again and again.
    longest: AtomicUsize,
}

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

impl BatchEncoder {
    pub fn new(options: Arc<WriteOptions>) -> Self {
        Self { options, longest: AtomicUsize::new(0) }
    }

    fn start_batch(&self) -> EncodedBatch {
        let longest = self.longest.load(Relaxed);
        let bytes = Vec::with_capacity((longest + longest / 16).min(MAX_ROOM_BYTES));
        let (leading, refused, fallback) = Default::default();
        EncodedBatch { leading, bytes, count: 0, refused, writer: Writer::new(self.options.clone()), fallback }
    }
}

impl Encoder for BatchEncoder {
    fn encode(&self, records: Vec<Record>, so_far: Option<Encoded>, _: &mut Output) -> Encoded {
        let mut encoded = so_far.unwrap_or_else(|| Box::new(self.start_batch()));
        let batch: &mut EncodedBatch = encoded.downcast_mut().expect("it comes from this encoder");
        batch.extend(records);
        self.longest.fetch_max(batch.bytes.len(), Relaxed);
        encoded
    }
}

impl EncodedBatch {
    fn extend(&mut self, records: Vec<Record>) {
        let mut records = records.into_iter();
        while !self.writer.has_begun()
            && let Some(record) = records.next()
        {
            // A refusal is met again, and reported, when the leading records are written for real.
            let _ = self.writer.write(&record, &mut self.bytes);
            self.leading.push(record);
            self.bytes.clear();
        }
        let keeps_records = self.writer.matches_columns_by_name();
        for record in records {
            match self.writer.write(&record, &mut self.bytes) {
                Ok(()) => self.count += 1,
                Err(error) => self.refused.push((record.clone(), error)),
            }
            if keeps_records { self.fallback.push(record) } else { record.value.discard() }
        }
    }
}
