//! The arithmetic of the ledger, with no IO.

use std::collections::BTreeMap;

use millrace_protocol::{Counts, REPORT_RESOLUTION_MILLIS, RecordCounts, StageCounts, Totals};
use serde::{Deserialize, Serialize};

use super::destinations::Destination;

/// The start of the quarter hour that holds this time.
pub fn slot_of(time: i64) -> i64 {
    time - time.rem_euclid(REPORT_RESOLUTION_MILLIS)
}

/// What a job moved in each quarter hour: in all, under `None`, and into each destination.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "Columns", into = "Columns")]
pub struct Account(BTreeMap<Option<Destination>, Slots>);

/// By the start of the quarter hour.
type Slots = BTreeMap<i64, RecordCounts>;
/// JSON has only texts for keys, and names for the members of a struct take room.
type Columns = Vec<(Option<Destination>, Vec<(i64, [i64; 3])>)>;

impl Account {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn entries(&self) -> impl Iterator<Item = (Option<&Destination>, i64, RecordCounts)> {
        self.0.iter().flat_map(|(into, slots)| slots.iter().map(move |(slot, counts)| (into.as_ref(), *slot, *counts)))
    }

    pub fn absorb(&mut self, other: Self) {
        for (into, slots) in other.0 {
            let own = self.0.entry(into).or_default();
            slots.into_iter().for_each(|(slot, counts)| *own.entry(slot).or_default() += counts);
        }
    }

    fn add(&mut self, into: Option<&Destination>, slot: i64, counts: RecordCounts) {
        if counts != RecordCounts::default() {
            *self.0.entry(into.cloned()).or_default().entry(slot).or_default() += counts;
        }
    }
}

impl From<Columns> for Account {
    fn from(columns: Columns) -> Self {
        let slots = |slots: Vec<(i64, [i64; 3])>| slots.into_iter().map(|(at, counts)| (at, counts.into())).collect();
        Self(columns.into_iter().map(|(into, column)| (into, slots(column))).collect())
    }
}

impl From<Account> for Columns {
    fn from(account: Account) -> Self {
        let column = |slots: Slots| slots.into_iter().map(|(at, counts)| (at, counts.to_array())).collect();
        account.0.into_iter().map(|(into, slots)| (into, column(slots))).collect()
    }
}

/// How much of an instance's counts in its latest run is in the ledger already.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Mark {
    total: RecordCounts,
    /// By the id of the stage.
    stages: BTreeMap<String, (Destination, RecordCounts)>,
}

impl Mark {
    pub fn at_start(destinations: Vec<(String, Destination)>) -> Self {
        let stages = destinations.into_iter().map(|(stage, into)| (stage, (into, RecordCounts::default())));
        Self { total: RecordCounts::default(), stages: stages.collect() }
    }

    /// Moves up to these counts, and gives what lay between as an account of the quarter hour that holds `time`.
    pub fn advance(&mut self, counts: &Counts, time: i64) -> Account {
        let mut account = Account::default();
        let mut enter = |into, marked: &mut RecordCounts, now: [u64; 3]| {
            let now = RecordCounts::from(now.map(|count| i64::try_from(count).unwrap_or(i64::MAX)));
            account.add(into, slot_of(time), now - std::mem::replace(marked, now));
        };
        let Totals { input, output, error } = counts.records;
        enter(None, &mut self.total, [input, output, error]);
        for (stage, (into, marked)) in &mut self.stages {
            let of_stage = |counts: &StageCounts| [counts.input, counts.output, counts.error];
            enter(Some(into), marked, counts.stages.get(stage).map(of_stage).unwrap_or_default());
        }
        account
    }
}
