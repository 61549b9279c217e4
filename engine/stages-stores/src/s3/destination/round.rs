//! The objects that are open together, and share a journal.

use std::collections::HashMap;
use std::io;
use std::time::{Duration, Instant};

use millrace_formats_binary::parquet;
use millrace_record::{Record, RecordError};
use millrace_stages_basic::formats::{AnyWriter, Maker};
use millrace_stages_basic::packing::Compression;

use super::journal::{Journal, Label};
use super::route::Route;

const MAX_OPEN_OBJECTS: usize = 500;
/// With many partitions, a journal ends at this many times an object's size.
const MAX_JOURNAL_OBJECTS: u64 = 8;
/// Small objects that are full wait for others, since each journal costs a checkpoint a write of its own.
const MIN_JOURNAL_BYTES: u64 = 1 << 20;

/// What the objects are like.
pub struct Shape {
    pub maker: Maker,
    pub parquet: Option<parquet::Codec>,
    pub compression: Compression,
    pub prefix: String,
    pub suffix: String,
    pub max_wait: Duration,
    pub max_bytes: u64,
    pub max_records: u64,
}

pub struct Round {
    pub journal: Journal,
    pub due: Instant,
    open: HashMap<Route, OpenObject>,
    has_full_object: bool,
}

struct OpenObject {
    number: u64,
    writer: AnyWriter,
    /// The bytes and the records that are not yet in the journal.
    fresh: (Vec<u8>, u64),
    bytes: u64,
    records: u64,
}

impl Round {
    pub fn new(journal: Journal, shape: &Shape) -> Self {
        Self { journal, due: Instant::now() + shape.max_wait, open: HashMap::new(), has_full_object: false }
    }

    /// Whether the record fits an object that is open. One with another schema closes it.
    pub fn has_object_for(&mut self, route: &Route, record: &Record) -> io::Result<bool> {
        match self.open.get(route) {
            Some(object) if object.writer.needs_new_file(record) => self.close(route).map(|()| false),
            object => Ok(object.is_some()),
        }
    }

    /// It sorts after those before it, and no other run makes the same.
    pub fn next_name(&self, shape: &Shape, now: i64, serial: u64) -> String {
        let dot = if shape.suffix.is_empty() { "" } else { "." };
        format!("{}{now}-{serial:06}-{}{dot}{}", shape.prefix, self.journal.id, shape.suffix)
    }

    pub fn begin(&mut self, route: &Route, name: String, shape: &Shape) -> io::Result<()> {
        let Shape { parquet, compression, .. } = *shape;
        let label = Label { route: route.clone(), name, ending: shape.maker.ending(), parquet, compression };
        let (number, writer) = (self.journal.begin(&label)?, shape.maker.writer());
        self.open.insert(label.route, OpenObject { number, writer, fresh: (Vec::new(), 0), bytes: 0, records: 0 });
        Ok(())
    }

    pub fn write(&mut self, route: &Route, record: &Record, shape: &Shape) -> io::Result<Result<(), RecordError>> {
        let object = self.open.get_mut(route).expect("it has been begun");
        let written = object.writer.write(record, &mut object.fresh.0);
        if written.is_ok() {
            object.fresh.1 += 1;
            object.records += 1;
        }
        let bytes = object.bytes + (object.fresh.0.len() + object.writer.held_back()) as u64;
        if bytes >= shape.max_bytes || object.records >= shape.max_records {
            self.close(route)?;
        }
        Ok(written)
    }

    pub fn is_full(&self, shape: &Shape) -> bool {
        (self.has_full_object && self.journal.length >= MIN_JOURNAL_BYTES)
            || self.open.len() >= MAX_OPEN_OBJECTS
            || self.journal.length >= MAX_JOURNAL_OBJECTS * shape.max_bytes
    }

    /// Moves what is in memory to the journal, but for the blocks that Avro and Parquet have not filled.
    pub fn spill(&mut self) -> io::Result<()> {
        self.open.values_mut().try_for_each(|object| object.spill(&mut self.journal))
    }

    /// After this, each object is whole in the journal as far as it goes.
    pub fn flush(&mut self) -> io::Result<()> {
        self.open.values_mut().for_each(|object| object.writer.flush(&mut object.fresh.0));
        self.spill()
    }

    fn close(&mut self, route: &Route) -> io::Result<()> {
        let Some(mut object) = self.open.remove(route) else { return Ok(()) };
        self.has_full_object = true;
        object.writer.flush(&mut object.fresh.0);
        object.spill(&mut self.journal)
    }
}

impl OpenObject {
    fn spill(&mut self, journal: &mut Journal) -> io::Result<()> {
        let (bytes, records) = std::mem::take(&mut self.fresh);
        self.bytes += bytes.len() as u64;
        if bytes.is_empty() && records == 0 { Ok(()) } else { journal.append(self.number, records, &bytes) }
    }
}
