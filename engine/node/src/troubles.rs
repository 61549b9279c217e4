//! What the hub is told for its alerts: the rules' alerts that stand here, and the runs that are stuck.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use millrace_protocol::link::{RuleAlert, Stall, Troubles};
use millrace_protocol::{Alert, RuleStatus};
use millrace_runtime::Watch;

use crate::{Engine, lock};

/// A stall is told in whole steps, so that it is news only this often.
const STALL_STEP_SECONDS: u64 = 5;

/// By job id, those that are held here or have an alert.
#[derive(Default)]
pub struct Watches(Mutex<BTreeMap<String, Arc<Watch>>>);

impl Watches {
    pub fn forget(&self, job: &str) {
        lock(&self.0).remove(job);
    }
}

impl Engine {
    /// It blocks.
    pub(crate) fn keep_watch_on(&self, job: &str) {
        let watch = self.driver().watch(&self.data_dir.job(job));
        lock(&self.watches.0).insert(job.to_owned(), watch);
    }

    pub(crate) fn troubles(&self) -> Troubles {
        let mut troubles = Troubles::default();
        lock(&self.watches.0).retain(|job, watch| {
            let (raised, is_held) = (watch.rules.raised(), self.runs.get(job).is_some());
            let stalled = watch.batches.stalled_for().filter(|_| is_held).unwrap_or_default().as_secs();
            let seconds = stalled - stalled % STALL_STEP_SECONDS;
            troubles.stalls.extend((seconds > 0).then(|| Stall { job: job.clone(), seconds }));
            let is_kept = is_held || !raised.is_empty();
            troubles.alerts.extend(raised.into_iter().filter_map(|status| self.alert_of(job, status)));
            is_kept
        });
        troubles
    }

    pub(crate) fn acknowledge(&self, alerts: Vec<RuleAlert>) {
        for RuleAlert { job, rule, raised_at, .. } in alerts {
            if let Some(watch) = lock(&self.watches.0).get(&job).cloned() {
                tokio::task::spawn_blocking(move || watch.rules.acknowledge_raised_at(&rule, raised_at));
            }
        }
    }

    fn alert_of(&self, job: &str, RuleStatus { rule, label, kind, alert, .. }: RuleStatus) -> Option<RuleAlert> {
        let Alert { raised_at, summary, .. } = alert?;
        let summary = self.logbook.masked(&summary, usize::MAX);
        Some(RuleAlert { job: job.to_owned(), rule, label, kind, raised_at, summary })
    }
}
