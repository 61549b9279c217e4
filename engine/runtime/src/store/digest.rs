//! Tells a run's log of its error records: how many, where and with which code. Their reasons may quote them.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use millrace_stage::Log;

const INTERVAL: Duration = Duration::from_secs(10);

/// The first errors are told of at the next checkpoint, and later ones once in each interval.
pub struct Digest {
    log: Log,
    /// By stage and code.
    untold: BTreeMap<(String, &'static str), u64>,
    quiet_until: Instant,
}

impl Digest {
    pub fn new(log: Log) -> Self {
        Self { log, untold: BTreeMap::new(), quiet_until: Instant::now() }
    }

    pub fn count(&mut self, stage: &str, code: &'static str) {
        *self.untold.entry((stage.to_owned(), code)).or_default() += 1;
    }

    pub fn due_at(&self) -> Option<Instant> {
        (!self.untold.is_empty()).then_some(self.quiet_until)
    }

    pub fn tell(&mut self, now: Instant, closing: bool) {
        if !self.due_at().is_some_and(|due| closing || due <= now) {
            return;
        }
        for ((stage, code), count) in std::mem::take(&mut self.untold) {
            let records = if count == 1 { "record" } else { "records" };
            self.log.of_stage(Some(&stage)).warn(format_args!("Sent {count} {records} to error with the code {code}."));
        }
        self.quiet_until = now + INTERVAL;
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use super::*;

    #[test]
    fn a_flood_of_errors_is_one_line_in_each_interval_and_none_is_left_out() {
        let (sender, lines) = mpsc::channel();
        let mut digest = Digest::new(Log::new(move |_, _, message| sender.send(message).unwrap()));
        let start = Instant::now();
        for second in 0..15 {
            digest.count("convert", "BAD");
            digest.tell(start + Duration::from_secs(second), second == 14);
        }
        let told = |count: &str| format!("Sent {count} to error with the code BAD.");
        assert_eq!(lines.try_iter().collect::<Vec<_>>(), ["1 record", "10 records", "4 records"].map(told));
        assert_eq!(digest.due_at(), None);
    }
}
