//! The part of data and drift rules that takes batches in order. It is checkpointed with them, so no record counts twice.

use std::collections::VecDeque;

use indexmap::IndexMap;
use millrace_model::RuleKind;
use millrace_protocol::{RecordView, RuleStatus};
use millrace_record::expression::{Context, Drift, EvaluationError};
use millrace_record::{Record, Value};
use serde::{Deserialize, Serialize};

use super::links::{LinkRule, Sighting, Threshold};
use super::shortened;
use crate::view;
use crate::watch::Board;

/// What one rule's samples may take together. A record that is larger than its share is not kept.
const SAMPLE_BYTES: usize = 1024 * 1024;
/// JSON that nests much deeper cannot be read back, and the checkpoint would be lost with it.
const SAMPLE_DEPTH: usize = 100;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Tallies {
    pub run: String,
    by_rule: IndexMap<String, Tally>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
struct Tally {
    total: Share,
    /// Since the rule was last armed. The threshold applies to this.
    armed: Share,
    failed: u64,
    failure: Option<String>,
    /// Newest first.
    samples: VecDeque<RecordView>,
    drift: Drift,
    /// For the alert's text, if records that do not match bring the minimum volume.
    #[serde(skip)]
    last_match: Option<Record>,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
struct Share {
    sampled: u64,
    matched: u64,
}

/// A record that matched and, for a drift rule, how it differed.
type Match = (Record, String);

impl Tallies {
    pub fn of(run: &str) -> Self {
        Self { run: run.to_owned(), by_rule: IndexMap::new() }
    }

    pub fn add(&mut self, sighting: Sighting, board: &Board) {
        self.by_rule.entry(sighting.rule.common.id.clone()).or_default().add(sighting, board);
    }

    pub fn fill_in(&mut self, status: &mut RuleStatus) {
        if let Some(Tally { total, failed, failure, samples, .. }) = self.by_rule.swap_remove(&status.rule) {
            (status.evaluated, status.matched, status.samples) = (total.sampled, total.matched, samples.into());
            (status.failed, status.failure) = (failed, failure);
        }
    }
}

impl Tally {
    fn add(&mut self, sighting: Sighting, board: &Board) {
        let Sighting { rule, sampled, records, failed, failure } = sighting;
        failure.into_iter().for_each(|error| self.note_failures(failed, &error));
        let mut matches: Vec<Match> = match rule.common.kind {
            RuleKind::Drift => records.into_iter().filter_map(|record| self.compare(&rule, record)).collect(),
            _ => records.into_iter().map(|record| (record, String::new())).collect(),
        };
        self.total.sampled += sampled;
        self.total.matched += matches.len() as u64;
        self.keep_samples(&rule, &matches);
        if let Some(threshold) = rule.threshold.filter(|_| !board.is_raised(&rule.common.id))
            && let Some((text, summary)) = self.count_towards(threshold, &rule, sampled, &matches)
        {
            board.raise(&rule.common.id, text, summary);
            self.armed = Share::default();
        }
        self.last_match = matches.pop().map(|(record, _)| record).or(self.last_match.take());
    }

    fn compare(&mut self, rule: &LinkRule, record: Record) -> Option<Match> {
        let has_drifted = self.drift.check(&rule.common.condition, record);
        has_drifted.map_err(|error| self.note_failures(1, &error)).ok().filter(|has_drifted| *has_drifted)?;
        self.drift.latest().map(|(record, changes)| (record.clone(), changes))
    }

    fn note_failures(&mut self, count: u64, last: &EvaluationError) {
        self.failed += count;
        self.failure = Some(shortened(&format!("{last}.")));
    }

    fn keep_samples(&mut self, rule: &LinkRule, matches: &[Match]) {
        let latest = matches[matches.len().saturating_sub(rule.samples_kept)..].iter().map(|(record, _)| record);
        let fits = |record: &&Record| {
            record.approximate_size() <= SAMPLE_BYTES / rule.samples_kept && depth(record) <= SAMPLE_DEPTH
        };
        for record in latest.filter(fits) {
            self.samples.push_front(view::record(record));
        }
        self.samples.truncate(rule.samples_kept);
    }

    /// The alert's text and its summary, if this batch takes the rule over its threshold.
    fn count_towards(
        &mut self,
        threshold: Threshold,
        rule: &LinkRule,
        sampled: u64,
        matches: &[Match],
    ) -> Option<(String, String)> {
        let before = self.armed.matched;
        self.armed = Share { sampled: self.armed.sampled + sampled, matched: before + matches.len() as u64 };
        let Share { sampled, matched } = self.armed;
        let nothing = Record::new(Value::NULL);
        let (record, finding) = match threshold {
            Threshold::Count(over) => {
                let (count, (record, changes)) = (before + 1..).zip(matches).find(|(count, _)| *count as f64 > over)?;
                let counted =
                    || if count == 1 { "A record matched.".to_owned() } else { format!("{count} records matched.") };
                (record, if changes.is_empty() { counted() } else { changes.clone() })
            }
            Threshold::Percentage { over, min_volume } => {
                let percentage = matched as f64 * 100.0 / sampled as f64;
                (sampled >= min_volume && percentage > over).then_some(())?;
                let record = matches.last().map(|(record, _)| record).or(self.last_match.as_ref());
                (
                    record.unwrap_or(&nothing),
                    format!("{matched} of {sampled} sampled records matched ({percentage:.1}%)."),
                )
            }
        };
        // A map's field names can be data too.
        let told =
            if rule.common.kind == RuleKind::Drift { "A record differed from the one before it." } else { &finding };
        let text = rule.common.alert_text(Context::alert(record, &finding.as_str().into()), &finding);
        Some((text, rule.common.summary(told)))
    }
}

fn depth(record: &Record) -> usize {
    let mut deepest = 0;
    record.value.walk(|steps, _| deepest = deepest.max(steps.len()));
    deepest
}
