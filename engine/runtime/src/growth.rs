//! Keeps a stage that makes much of little from taking all of the engine's memory.

use millrace_record::Record;
use millrace_stage::{Output, StageError};

/// The most that one batch may grow to in one stage.
const LIMIT_BYTES: usize = 1024 * 1024 * 1024;
/// Weighing every record would cost more than most stages do, so one in this many is looked at.
const SAMPLED: usize = 16;
/// A batch whose records are smaller than this, and fewer, is far below the limit.
const LARGE_RECORD_BYTES: usize = 64 * 1024;
const MANY_RECORDS: usize = 8_000;

/// Watches the output of one stage for one batch, or for a part of one.
pub struct Growth {
    limit_bytes: usize,
    many_records: usize,
    processed: usize,
    is_suspect: bool,
    /// For each output, how many records are in `bytes`.
    weighed: Vec<usize>,
    bytes: usize,
}

impl Growth {
    /// For one of so many parts of a batch, which gets its share of the limit.
    pub fn of_part(parts: usize) -> Self {
        let (limit_bytes, many_records) = (LIMIT_BYTES / parts, MANY_RECORDS / parts);
        Self { limit_bytes, many_records, processed: 0, is_suspect: false, weighed: Vec::new(), bytes: 0 }
    }

    /// To be called after each record.
    #[inline]
    pub fn check(&mut self, output: &Output) -> Result<(), StageError> {
        if !self.is_suspect && self.processed.is_multiple_of(SAMPLED) {
            let is_large = |lane: &Vec<Record>| {
                lane.len() > self.many_records
                    || lane.last().is_some_and(|last| last.approximate_size() > LARGE_RECORD_BYTES)
            };
            self.is_suspect = output.lanes.iter().any(is_large);
        }
        self.processed += 1;
        if self.is_suspect { self.weigh(output, self.limit_bytes) } else { Ok(()) }
    }

    fn weigh(&mut self, output: &Output, limit: usize) -> Result<(), StageError> {
        self.weighed.resize(output.lanes.len(), 0);
        for (weighed, lane) in self.weighed.iter_mut().zip(&output.lanes) {
            self.bytes += lane[*weighed..].iter().map(Record::approximate_size).sum::<usize>();
            *weighed = lane.len();
        }
        if self.bytes <= limit {
            return Ok(());
        }
        let message =
            "One batch grew past 1 GiB in this stage. Lower the origin's batch size, or make less of each record.";
        Err(StageError::new("batch_too_large", message))
    }
}

#[cfg(test)]
mod tests {
    use millrace_record::Value;

    use super::*;

    fn watch(records_each: usize, record_bytes: usize) -> (Growth, Output) {
        let (mut growth, mut output) = (Growth::of_part(1), Output::new(1));
        for _ in 0..40 {
            (0..records_each).for_each(|_| output.emit(Record::new(Value::ByteArray(vec![0; record_bytes]))));
            growth.check(&output).unwrap();
        }
        (growth, output)
    }

    #[test]
    fn large_or_many_records_are_weighed_once_each_and_ordinary_ones_never() {
        assert_eq!(watch(1, 1_000).0.bytes, 0);
        for (mut growth, output) in [watch(1, 100_000), watch(500, 10)] {
            let bytes = output.lanes[0].iter().map(Record::approximate_size).sum();
            assert_eq!((growth.bytes, growth.weigh(&output, bytes)), (bytes, Ok(())));
            assert_eq!(growth.weigh(&output, bytes - 1).unwrap_err().code, "batch_too_large");
        }
    }

    #[test]
    fn a_part_of_a_batch_has_its_share_of_the_limit() {
        let mut output = Output::new(1);
        output.emit(Record::new(Value::ByteArray(vec![0; LIMIT_BYTES / 1024])));
        assert!(Growth::of_part(512).check(&output).is_ok());
        assert!(Growth::of_part(1024).check(&output).is_err());
    }
}
