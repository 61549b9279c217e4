//! What metric rules need to know of batches, beyond the counts. A run with no such rule has none of it.

use std::collections::{HashMap, VecDeque};
use std::sync::Mutex;

use millrace_protocol::Counts;

use crate::batch::Batch;
use crate::plan::Node;
use crate::{lock, now};

const BATCHES_KEPT: usize = 1_000;

pub struct Meters {
    /// By the stage that is measured, or none for the pipeline.
    series: Mutex<HashMap<Option<String>, Series>>,
}

/// Of the batches that brought records.
#[derive(Default)]
pub(super) struct Series {
    pub batches: u64,
    pub last_record_at: Option<i64>,
    /// Oldest first.
    pub latest: VecDeque<Figures>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Figures {
    pub input: u64,
    pub output: u64,
    pub error: u64,
    pub discarded: u64,
    pub busy_nanos: u64,
}

impl Figures {
    pub fn of(counts: &Counts, stage: Option<&str>) -> Self {
        let mut sum = Self::default();
        for (_, own) in counts.stages.iter().filter(|(id, _)| stage.is_none_or(|stage| stage == *id)) {
            (sum.input, sum.output, sum.error) = (own.input, own.output, own.error);
            sum.discarded += own.discarded;
            sum.busy_nanos = sum.busy_nanos.saturating_add(own.busy_nanos);
        }
        let whole = counts.records;
        if stage.is_some() { sum } else { Self { input: whole.input, output: whole.output, error: whole.error, ..sum } }
    }
}

impl Meters {
    pub(super) fn new(stages: impl Iterator<Item = Option<String>>) -> Self {
        Self { series: Mutex::new(stages.map(|stage| (stage, Series::default())).collect()) }
    }

    /// Takes note of a batch that every stage has finished.
    pub fn note(&self, nodes: &[Node], batch: &Batch) {
        let mut counts = Counts::default();
        batch.add_to(nodes, &mut counts);
        for (stage, series) in lock(&self.series).iter_mut() {
            let figures = Figures::of(&counts, stage.as_deref());
            if figures.input > 0 {
                (series.batches, series.last_record_at) = (series.batches + 1, Some(now()));
                if series.latest.len() == BATCHES_KEPT {
                    series.latest.pop_front();
                }
                series.latest.push_back(figures);
            }
        }
    }

    pub(super) fn read<R>(&self, stage: &Option<String>, read: impl FnOnce(&Series) -> R) -> R {
        read(&lock(&self.series)[stage])
    }
}
