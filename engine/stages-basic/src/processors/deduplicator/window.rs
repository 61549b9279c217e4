//! The fingerprints of the latest unique records.

use std::collections::{HashSet, VecDeque};

use super::fingerprint::Fingerprint;

#[derive(Clone, Copy)]
pub struct Entry {
    pub print: Fingerprint,
    /// In milliseconds since the epoch.
    pub seen_at: i64,
}

pub struct Window {
    max_entries: usize,
    max_millis: Option<i64>,
    /// Oldest first.
    entries: VecDeque<Entry>,
    prints: HashSet<Fingerprint>,
    unsaved: usize,
}

impl Window {
    pub fn new(max_entries: u32, max_seconds: u32) -> Self {
        let max_millis = (max_seconds > 0).then(|| i64::from(max_seconds) * 1000);
        Self {
            max_entries: max_entries as usize,
            max_millis,
            entries: VecDeque::new(),
            prints: HashSet::new(),
            unsaved: 0,
        }
    }

    /// The window may have been made smaller since the entries were saved.
    pub fn restore(&mut self, mut entries: Vec<Entry>) {
        entries.drain(..entries.len().saturating_sub(self.max_entries));
        self.prints = entries.iter().map(|entry| entry.print).collect();
        (self.entries, self.unsaved) = (entries.into(), 0);
    }

    /// Whether the fingerprint is new, in which case it is remembered.
    pub fn admit(&mut self, print: Fingerprint, now: i64) -> bool {
        while self.max_millis.zip(self.entries.front()).is_some_and(|(age, oldest)| oldest.seen_at <= now - age) {
            self.forget_oldest();
        }
        let is_new = self.prints.insert(print);
        if is_new {
            if self.entries.len() == self.max_entries {
                self.forget_oldest();
            }
            self.entries.push_back(Entry { print, seen_at: now });
            self.unsaved += 1;
        }
        is_new
    }

    pub fn entries(&self) -> &VecDeque<Entry> {
        &self.entries
    }

    /// How many of the last entries have come since the previous call.
    pub fn take_unsaved(&mut self) -> usize {
        std::mem::take(&mut self.unsaved).min(self.entries.len())
    }

    fn forget_oldest(&mut self) {
        if let Some(oldest) = self.entries.pop_front() {
            self.prints.remove(&oldest.print);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Window;

    #[test]
    fn a_record_is_forgotten_in_time_and_a_duplicate_does_not_renew_it() {
        let mut window = Window::new(10, 2);
        let admitted = [0, 1999, 2000, 3999, 4000].map(|now| window.admit([7; 16], now));
        assert_eq!(admitted, [true, false, true, false, true]);
    }
}
