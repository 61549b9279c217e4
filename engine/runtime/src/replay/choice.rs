//! Taking error records for a replay, so that no other can.

use std::collections::HashSet;

use millrace_protocol::{NewReplay, Replay, StoredError, Totals};

use super::ledger::Entry;
use super::origin::Original;
use super::search::parse;
use super::{Applicant, ErrorStore, Unfinished};
use crate::{WatchError, now};

#[derive(Default)]
struct Choice {
    families: Vec<String>,
    /// A line for each family.
    originals: Vec<u8>,
    held_back: u64,
}

impl ErrorStore {
    /// Takes the originals of the errors that match and can be replayed. One replay must end before the next begins.
    pub fn begin(&self, request: &NewReplay, applicant: Applicant) -> Result<Unfinished, WatchError> {
        if !self.state_dir.exists() {
            return Err(nothing_to_replay());
        }
        let _lock = self.ledger.lock()?;
        let entries = self.ledger.entries()?;
        let latest = entries.last().map(|entry| &entry.replay);
        if let Some(Replay { user, .. }) = latest.filter(|latest| latest.outcome.is_none()) {
            let message = format!("A replay by {user} is under way. Wait for it to end, or stop it.");
            return Err(WatchError::Conflict { code: "replay_under_way", message });
        }
        let (mut choice, mut seen, mut marking) = (Choice::default(), HashSet::new(), HashSet::new());
        self.scan(&request.filter, &self.ledger.marks(&entries)?, |found| {
            marking.extend(found.mark.map(|mark| mark.number));
            if found.is_match
                && found.is_replayable()
                && seen.insert(found.head.family.to_owned())
                && let Some(error) = parse(found.line)
            {
                choice.offer(error, request.allow_repeats, &applicant.stages);
            }
        })?;
        if choice.families.is_empty() {
            return Err(if choice.held_back > 0 { would_repeat() } else { nothing_to_replay() });
        }
        let replay = Replay {
            number: latest.map_or(1, |latest| latest.number + 1),
            version: applicant.version,
            user: applicant.user,
            started_at: now(),
            chosen: choice.families.len() as u64,
            held_back: choice.held_back,
            done: 0,
            records: Totals::default(),
            discarded: 0,
            outcome: None,
        };
        let entry = Entry { replay, papers: applicant.papers };
        self.ledger.add(&entry, &choice.families, &choice.originals)?;
        self.ledger.forget_old(&entries, &marking);
        Ok(self.to_run(entry))
    }
}

impl Choice {
    fn offer(&mut self, stored: StoredError, allow_repeats: bool, stages: &[String]) {
        let StoredError { family, error, original, written_to, partly_written_to, .. } = stored;
        // A destination that the version lacks may be there under another id, and then cannot be passed by.
        let may_repeat = !partly_written_to.is_empty() || written_to.iter().any(|id| !stages.contains(id));
        if may_repeat && !allow_repeats {
            self.held_back += 1;
        } else if let Ok(line) = serde_json::to_vec(&Original { record: original.unwrap_or(error.record), written_to })
        {
            self.originals.extend(line.into_iter().chain(*b"\n"));
            self.families.push(family);
        }
    }
}

fn nothing_to_replay() -> WatchError {
    let message = "None of these error records is left to replay. They have been replayed, or never can be.";
    WatchError::Conflict { code: "nothing_to_replay", message: message.to_owned() }
}

fn would_repeat() -> WatchError {
    let message = "A destination has part of each of these records already, or has all of it and is not in this \
                   version. Allow repeats to replay them even so.";
    WatchError::Conflict { code: "would_repeat", message: message.to_owned() }
}
