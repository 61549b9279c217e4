//! Lines that the hub is not yet known to have.

use std::collections::{BTreeMap, VecDeque};

use millrace_protocol::{LogLevel, LogLine};

use super::stamped;

const CAPACITY: usize = 10_000;
/// So that a backlog never holds up the report behind it.
const LINES_PER_MESSAGE: usize = 1_000;

#[derive(Default)]
pub struct Outbox {
    /// Each with the number of the report that followed it.
    sent: VecDeque<(u64, LogLine)>,
    unsent: VecDeque<LogLine>,
    /// How many lines there was no room for, by job.
    dropped: BTreeMap<Option<String>, u64>,
}

impl Outbox {
    pub fn push(&mut self, line: LogLine) {
        self.unsent.push_back(line);
        while self.sent.len() + self.unsent.len() > CAPACITY {
            // One that was sent has most likely arrived.
            if self.sent.pop_front().is_none()
                && let Some(oldest) = self.unsent.pop_front()
            {
                *self.dropped.entry(oldest.job).or_default() += 1;
            }
        }
    }

    pub fn send_before(&mut self, renewal: u64) -> Vec<LogLine> {
        let mut lines: Vec<_> = self.unsent.drain(..self.unsent.len().min(LINES_PER_MESSAGE)).collect();
        lines.extend(std::mem::take(&mut self.dropped).into_iter().map(|(job, count)| {
            let message =
                format!("{count} earlier lines are lost: the engine had no more room while they waited for the hub.");
            stamped(LogLine { level: LogLevel::Warning, job, message, ..LogLine::default() })
        }));
        self.sent.extend(lines.iter().map(|line| (renewal, line.clone())));
        lines
    }

    pub fn confirm(&mut self, renewal: u64) {
        self.sent.retain(|(followed_by, _)| *followed_by > renewal);
    }

    pub fn rewind(&mut self) {
        while let Some((_, line)) = self.sent.pop_back() {
            self.unsent.push_front(line);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn line(number: usize) -> LogLine {
        LogLine { job: Some("job".into()), message: number.to_string(), ..LogLine::default() }
    }

    #[test]
    fn what_a_broken_link_left_unconfirmed_is_sent_again_in_order() {
        let mut outbox = Outbox::default();
        for number in 1..=3 {
            outbox.push(line(number));
            assert_eq!(outbox.send_before(number as u64), [line(number)]);
        }
        outbox.confirm(1);
        outbox.push(line(4));
        outbox.rewind();
        assert_eq!(outbox.send_before(1), [line(2), line(3), line(4)]);
        outbox.confirm(1);
        outbox.rewind();
        assert_eq!(outbox.send_before(1), []);
    }

    #[test]
    fn a_long_absence_of_the_hub_costs_the_oldest_lines_and_the_job_is_told() {
        let mut outbox = Outbox::default();
        (0..CAPACITY + 7).for_each(|number| outbox.push(line(number)));
        let mut lines = outbox.send_before(1);
        let note = lines.pop().unwrap();
        assert_eq!(lines, (7..LINES_PER_MESSAGE + 7).map(line).collect::<Vec<_>>());
        assert!(note.message.starts_with("7 earlier lines are lost") && note.job == line(0).job, "{note:?}");
    }
}
