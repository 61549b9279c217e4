//! The part of a data or drift rule that needs no order, and so runs wherever its link's records are made.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use millrace_model::{Rule, RuleKind, rule_threshold};
use millrace_record::Record;
use millrace_record::expression::{Environment, EvaluationError};
use millrace_stage::SettingError;

use super::{Common, setting, whole};

pub struct LinkRule {
    pub(super) common: Common,
    /// Which of its stage's outputs it watches.
    pub lane: usize,
    sampling_percentage: u64,
    pub(super) samples_kept: usize,
    /// None if the rule raises no alert.
    pub(super) threshold: Option<Threshold>,
    /// How many records have come by, in whatever order.
    seen: AtomicU64,
}

#[derive(Clone, Copy)]
pub(super) enum Threshold {
    Count(f64),
    Percentage { over: f64, min_volume: u64 },
}

/// What a rule took from one batch.
pub struct Sighting {
    pub(super) rule: Arc<LinkRule>,
    pub(super) sampled: u64,
    /// For a data rule, those that match. For a drift rule, all that were sampled, to be compared in order.
    pub(super) records: Vec<Record>,
    pub(super) failed: u64,
    pub(super) failure: Option<EvaluationError>,
}

impl Sighting {
    /// A threshold is judged after each sighting, so those of one rule in one batch become one.
    pub fn add_to(mut self, sightings: &mut Vec<Self>) {
        let Some(earlier) = sightings.iter_mut().find(|earlier| Arc::ptr_eq(&earlier.rule, &self.rule)) else {
            return sightings.push(self);
        };
        earlier.sampled += self.sampled;
        earlier.records.append(&mut self.records);
        earlier.failed += self.failed;
        earlier.failure = self.failure.or(earlier.failure.take());
    }
}

impl LinkRule {
    pub fn compile(rule: &Rule, lane: usize, environment: &Environment) -> Result<Self, SettingError> {
        let is_percentage = rule.setting("threshold_type").is_some_and(|kind| kind == "percentage");
        let over =
            setting(rule, "threshold", environment)?.map_or(Ok(0.0), |text| rule_threshold(&text, is_percentage));
        let over = over.map_err(|message| SettingError::new("threshold", message))?;
        let threshold = match is_percentage {
            true => Threshold::Percentage { over, min_volume: whole(rule, "min_volume", environment)? },
            false => Threshold::Count(over),
        };
        Ok(Self {
            common: Common::compile(rule, environment)?,
            lane,
            sampling_percentage: whole(rule, "sampling_percentage", environment)?,
            samples_kept: whole(rule, "samples_kept", environment)? as usize,
            threshold: rule.setting("raises_alert").is_some_and(|raises| raises == "true").then_some(threshold),
            seen: AtomicU64::new(0),
        })
    }

    pub fn look_at(self: &Arc<Self>, records: &[Record]) -> Option<Sighting> {
        let first = self.seen.fetch_add(records.len() as u64, Ordering::Relaxed);
        let mut sighting = Sighting { rule: self.clone(), sampled: 0, records: Vec::new(), failed: 0, failure: None };
        for (_, record) in (first..).zip(records).filter(|(number, _)| self.samples(*number)) {
            sighting.sampled += 1;
            let is_drift = self.common.kind == RuleKind::Drift;
            match if is_drift { Ok(true) } else { self.common.condition.evaluate_bool(record) } {
                Ok(is_wanted) => sighting.records.extend(is_wanted.then(|| record.clone())),
                Err(error) => (sighting.failed, sighting.failure) = (sighting.failed + 1, Some(error)),
            }
        }
        (sighting.sampled > 0).then_some(sighting)
    }

    /// Takes exactly its share of each hundred, spread out, and at other places each time. Every nth record would
    /// miss whatever comes in a rhythm.
    fn samples(&self, number: u64) -> bool {
        (number % 100 * 37 + number / 100 % 100 * 13) % 100 < self.sampling_percentage
    }
}
