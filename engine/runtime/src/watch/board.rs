//! The rules of the current or last run, with their alerts. What data and drift rules count is in the checkpoint.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use millrace_model::{Pipeline, Rule};
use millrace_protocol::{Alert, RuleStatus};
use millrace_stage::StageError;
use serde::{Deserialize, Serialize};

use super::WatchError;
use crate::{lock, now, rules, store};

const FILE: &str = "rules.json";

pub struct Board {
    state_dir: PathBuf,
    content: Mutex<Content>,
    /// The entries that have an alert, once more. The content's lock is held while it is stored.
    raised: Mutex<Vec<RuleStatus>>,
}

#[derive(Default, Serialize, Deserialize)]
struct Content {
    run: String,
    /// What the log calls it.
    pipeline: String,
    entries: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    status: RuleStatus,
    /// Whether a metric rule's condition held when it was last evaluated.
    holds: bool,
}

impl Board {
    pub(super) fn load(state_dir: &Path) -> Self {
        let content: Content = store::read_or_default(&state_dir.join(FILE));
        Self { state_dir: state_dir.to_owned(), raised: content.raised().into(), content: content.into() }
    }

    /// The rules whose alerts stand, without their counts and samples. It never blocks for long.
    pub fn raised(&self) -> Vec<RuleStatus> {
        lock(&self.raised).clone()
    }

    pub fn statuses(&self) -> Result<Vec<RuleStatus>, WatchError> {
        let (run, mut statuses): (_, Vec<_>) = {
            let content = lock(&self.content);
            (content.run.clone(), content.entries.iter().map(|entry| entry.status.clone()).collect())
        };
        if statuses.iter().any(|status| status.on.is_some()) {
            let mut tallies = store::load(&self.state_dir)?.tallies;
            if tallies.run == run {
                statuses.iter_mut().for_each(|status| tallies.fill_in(status));
            }
        }
        Ok(statuses)
    }

    /// Takes a rule's alert down, if it has one, so that the rule can raise another.
    pub fn acknowledge(&self, rule: &str) -> Result<(), WatchError> {
        let mut content = lock(&self.content);
        let missing = || WatchError::NotFound(format!("The job's last run here had no enabled rule `{rule}`."));
        if content.entry(rule).ok_or_else(missing)?.status.alert.take().is_some() {
            self.save(&content)?;
        }
        Ok(())
    }

    /// The same, unless the rule has raised another alert since the one of this time.
    pub fn acknowledge_raised_at(&self, rule: &str, raised_at: i64) {
        let mut content = lock(&self.content);
        let is_meant = |alert: &mut Alert| alert.raised_at == raised_at;
        if content.entry(rule).and_then(|entry| entry.status.alert.take_if(is_meant)).is_some() {
            self.save_or_warn(&content);
        }
    }

    /// Starts afresh, unless this run was here before.
    pub(crate) fn begin(&self, run: &str, expanded: &Pipeline) {
        let mut content = lock(&self.content);
        let mut before = std::mem::take(&mut *content);
        let had_rules = !before.entries.is_empty();
        let mut kept = |rule: &Rule| {
            let at = before.entries.iter().position(|entry| before.run == run && entry.status.rule == rule.id)?;
            Some(before.entries.swap_remove(at))
        };
        let entries = rules::enabled(expanded).map(|(_, rule)| kept(rule).unwrap_or_else(|| Entry::of(rule))).collect();
        *content = Content { run: run.to_owned(), pipeline: expanded.name.clone(), entries };
        if had_rules || !content.entries.is_empty() {
            self.save_or_warn(&content);
        }
    }

    pub(crate) fn is_raised(&self, rule: &str) -> bool {
        lock(&self.content).entry(rule).is_some_and(|entry| entry.status.alert.is_some())
    }

    pub(crate) fn raise(&self, rule: &str, text: String, summary: String) {
        let mut content = lock(&self.content);
        let pipeline = content.pipeline.clone();
        let Some(entry) = content.entry(rule) else { return };
        entry.raise(&pipeline, text, summary);
        self.save_or_warn(&content);
    }

    /// Raises an alert when the condition comes to hold. Were it for as long as it holds, none could be acknowledged.
    pub(crate) fn note_metric(
        &self,
        rule: &str,
        value: f64,
        holds: Result<bool, String>,
        text: impl FnOnce() -> String,
    ) {
        let mut content = lock(&self.content);
        let pipeline = content.pipeline.clone();
        let Some(entry) = content.entry(rule) else { return };
        let (status, held) = (&mut entry.status, entry.holds);
        (status.evaluated, status.value) = (status.evaluated + 1, Some(value));
        match holds {
            Ok(holds) => (status.matched, entry.holds) = (status.matched + u64::from(holds), holds),
            Err(failure) => (status.failed, status.failure) = (status.failed + 1, Some(failure)),
        }
        if entry.holds && !held && entry.status.alert.is_none() {
            let text = text();
            entry.raise(&pipeline, text.clone(), text);
        }
        if entry.holds != held {
            self.save_or_warn(&content);
        }
    }

    /// Stores the metric rules' latest figures, which are otherwise stored only with news.
    pub(crate) fn settle(&self) {
        self.save_or_warn(&lock(&self.content));
    }

    fn save(&self, content: &Content) -> Result<(), StageError> {
        *lock(&self.raised) = content.raised();
        store::write_json(&self.state_dir.join(FILE), content)
    }

    fn save_or_warn(&self, content: &Content) {
        if let Err(error) = self.save(content) {
            tracing::warn!(%error, "the rules' alerts could not be stored");
        }
    }
}

impl Content {
    fn raised(&self) -> Vec<RuleStatus> {
        self.entries.iter().map(|entry| &entry.status).filter(|status| status.alert.is_some()).cloned().collect()
    }

    fn entry(&mut self, rule: &str) -> Option<&mut Entry> {
        self.entries.iter_mut().find(|entry| entry.status.rule == rule)
    }
}

impl Entry {
    fn of(rule: &Rule) -> Self {
        let status = RuleStatus {
            rule: rule.id.clone(),
            label: rule.title().to_owned(),
            kind: rule.kind,
            on: rule.on.as_ref().map(ToString::to_string),
            evaluated: 0,
            matched: 0,
            failed: 0,
            failure: None,
            value: None,
            alert: None,
            samples: Vec::new(),
        };
        Self { status, holds: false }
    }

    fn raise(&mut self, pipeline: &str, text: String, summary: String) {
        tracing::warn!(pipeline, rule = self.status.label, text, "alert");
        self.status.alert = Some(Alert { raised_at: now(), text, summary });
    }
}
