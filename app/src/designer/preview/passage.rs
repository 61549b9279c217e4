//! Follows each record through a stage, through a fragment or along a link.

use std::sync::Arc;

use indexmap::IndexMap;
use millrace_model::{MAIN_OUTPUT, Port, Stage};
use millrace_protocol::RecordView;

use super::edits::{Edits, RecordKey};
use super::lines::Side;
use super::trial::{Provenance, Trial};
use crate::canvas::Link;

/// The part of the pipeline whose records are shown.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Focus {
    /// A stage of the flow, or a box.
    Stage(String),
    Link(Link),
}

/// What a stage did with a record.
#[derive(Clone, PartialEq)]
pub enum Fate {
    Output(String),
    Error {
        code: String,
        message: String,
    },
    Written,
    /// A destination would have written it.
    Accepted,
    /// A destination discarded some records, and the engine does not say which.
    AcceptedOrDiscarded,
    /// Nothing came of it.
    Dropped,
}

/// The way of one record.
#[derive(Clone, PartialEq)]
pub struct Passage {
    /// A record goes by its place among those that the origin read, from 1, and an event by its type. It is unique.
    pub label: String,
    pub input: Option<Arc<RecordView>>,
    pub output: Option<Arc<RecordView>>,
    pub fate: Fate,
    /// Present if the output can be edited.
    pub key: Option<RecordKey>,
    pub is_edited: bool,
}

impl Passage {
    pub fn before(&self) -> Option<Side<'_>> {
        Some(Side::input(self.input.as_deref()?, self.output.as_deref()))
    }

    pub fn after(&self) -> Option<Side<'_>> {
        Some(Side::output(self.output.as_deref()?, self.input.as_deref()))
    }

    pub fn record(&self) -> Option<&RecordView> {
        self.output.as_deref().or(self.input.as_deref())
    }

    pub fn has_both_sides(&self) -> bool {
        self.input.is_some() && self.output.is_some()
    }

    /// Shows an edit at once, though the stages that follow may not have had it yet.
    fn with_edits(mut self, edits: &Edits) -> Self {
        if let Some((edit, output)) = self.key.as_ref().and_then(|key| edits.of(key)).zip(self.output.as_mut()) {
            edit.apply(Arc::make_mut(output));
            self.is_edited = true;
        }
        self
    }
}

/// A record that came out, and how.
type Outcome<'a> = (&'a Arc<RecordView>, Fate, Option<&'a RecordKey>);

impl Trial {
    pub fn passages(&self, focus: &Focus, edits: &Edits) -> Vec<Passage> {
        let passages = match focus {
            Focus::Stage(id) => self.through(id),
            Focus::Link(link) => self.along(link),
        };
        match self.provenance {
            Provenance::Run { .. } => passages.into_iter().map(|passage| passage.with_edits(edits)).collect(),
            Provenance::Captured(_) => passages.into_iter().map(|passage| Passage { key: None, ..passage }).collect(),
        }
    }

    /// The stage with this id, or those of the box with it, as far as the preview reached.
    pub fn members<'a>(&'a self, id: &'a str) -> impl Iterator<Item = &'a Stage> {
        let is_member = move |stage: &&Stage| stage.id == id || self.subject.document.box_of(&stage.id) == Some(id);
        self.subject.flow().stages.iter().filter(is_member).filter(|stage| self.stages.contains_key(&stage.id))
    }

    fn through(&self, id: &str) -> Vec<Passage> {
        let Some(whole) = self.subject.stage(id) else { return Vec::new() };
        let members: Vec<_> = self.members(id).collect();
        let is_outside = |port: &Port| members.iter().all(|member| member.id != port.stage);
        let inputs = members.iter().flat_map(|member| self.entering(member, is_outside));
        let seen = || members.iter().map(|member| &self.stages[&member.id]);

        let sent = self.subject.outputs_of(whole).into_iter().flat_map(|name| self.sent(&Port::new(id, name)));
        let failed = seen().flat_map(|seen| &seen.errors);
        let failed = failed.map(|(code, message, record)| {
            (record, Fate::Error { code: code.clone(), message: message.clone() }, None)
        });
        let unseen = match (self.subject.is_sink(whole), seen().any(|seen| seen.discarded > 0)) {
            (false, _) => Fate::Dropped,
            (true, true) => Fate::AcceptedOrDiscarded,
            (true, false) if self.wrote() => Fate::Written,
            (true, false) => Fate::Accepted,
        };
        self.pair(inputs, sent.chain(failed), &unseen)
    }

    fn along(&self, link: &Link) -> Vec<Passage> {
        let readers = self.members(&link.to).filter(|_| link.from.feed().is_some());
        let fed = readers.flat_map(|reader| &self.stages[&reader.id].fed);
        let fed = fed.map(|record| (record, Fate::Output(MAIN_OUTPUT.to_owned()), None));
        self.pair(std::iter::empty(), self.sent(&link.from).into_iter().chain(fed), &Fate::Dropped)
    }

    /// What left by an output of a stage or of a box.
    fn sent(&self, port: &Port) -> Vec<Outcome<'_>> {
        let records = self.leaving(&self.subject.document.resolve_port(&self.subject.catalog, port));
        records.iter().map(|(key, record)| (record, Fate::Output(port.output.clone()), Some(key))).collect()
    }

    /// `unseen` is the fate of an input of which nothing came out.
    fn pair<'a>(
        &'a self,
        inputs: impl Iterator<Item = &'a Arc<RecordView>>,
        outcomes: impl Iterator<Item = Outcome<'a>>,
        unseen: &Fate,
    ) -> Vec<Passage> {
        // The order of the origin's records holds everywhere, so that a record keeps its number.
        let origin = self.subject.origin().and_then(|origin| self.stages.get(&origin.id));
        let read = origin.into_iter().flat_map(|seen| {
            let good = seen.outputs.values().take(1).flatten().map(|(_, record)| record);
            good.chain(seen.errors.iter().map(|(.., record)| record))
        });
        let mut families: IndexMap<&str, (Vec<_>, Vec<_>)> =
            read.map(|record| (&*record.id, Default::default())).collect();
        inputs.for_each(|record| families.entry(&record.id).or_default().0.push(record));
        outcomes.for_each(|outcome| families.entry(&outcome.0.id).or_default().1.push(outcome));

        let mut named = IndexMap::<String, Vec<_>>::new();
        for (number, (inputs, outcomes)) in (1..).zip(families.values()) {
            let first = inputs.first().copied().or(outcomes.first().map(|outcome| outcome.0));
            let name = match first.and_then(|record| record.attributes.get("sdc.event.type")) {
                Some(event_type) => format!("Event {event_type}"),
                None => format!("Record {number}"),
            };
            // Records that share an id, after a split or where branches meet, are paired in their order.
            let pairs =
                (0..inputs.len().max(outcomes.len())).map(|at| (inputs.get(at).or(inputs.last()), outcomes.get(at)));
            named.entry(name).or_default().extend(pairs);
        }

        let mut passages = Vec::new();
        for (name, pairs) in &named {
            passages.extend((1..).zip(pairs).map(|(nth, (input, outcome))| Passage {
                label: if pairs.len() == 1 { name.clone() } else { format!("{name}, {nth} of {}", pairs.len()) },
                input: input.map(|&record| record.clone()),
                output: outcome.map(|(record, ..)| Arc::clone(record)),
                fate: outcome.map_or(unseen, |(_, fate, _)| fate).clone(),
                key: outcome.and_then(|(.., key)| key.cloned()),
                is_edited: false,
            }));
        }
        passages
    }
}
