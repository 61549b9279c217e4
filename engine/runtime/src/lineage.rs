//! What else became of the original of an error record, so that a replay gives no destination anything twice.

use std::collections::{BTreeSet, HashMap};

use millrace_protocol::Obstacle;
use millrace_record::Record;

use crate::batch::{Batch, Failed, ORIGIN};
use crate::originals::{Key, key};
use crate::plan::Node;

/// For each destination that a batch has reached, the originals of what it was given.
#[derive(Default)]
pub struct Deliveries(Vec<(usize, Vec<Key>)>);

#[derive(Default)]
pub struct Lineage {
    /// The index in the batch of the first error with the same original.
    pub first: usize,
    pub written_to: Vec<String>,
    pub partly_written_to: Vec<String>,
    pub obstacle: Option<Obstacle>,
}

impl Deliveries {
    /// Notes what a destination is given, and keeps from it the replayed records that it has already.
    pub fn admit(&mut self, node: &Node, at: usize, records: &mut Vec<Record>) {
        if !node.is_destination || records.is_empty() {
            return;
        }
        let mut keys = Vec::with_capacity(records.len());
        records.retain(|record| {
            let Some(source) = record.header.source().filter(|_| !is_fed_error(node, record)) else { return true };
            let is_new = !source.written_to.contains(&node.id);
            keys.extend(key(&record.header).filter(|_| is_new));
            is_new
        });
        self.0.push((at, keys));
    }
}

/// The errors of one original, and how many records that stem from it each destination was given.
#[derive(Default)]
struct Family {
    errors: Vec<usize>,
    given: HashMap<usize, usize>,
}

impl Batch {
    /// That of each of its errors, once it has passed every stage.
    pub fn lineages(&mut self, nodes: &[Node]) -> Vec<Lineage> {
        if self.errors.is_empty() {
            return Vec::new();
        }
        let (mut lineages, mut families) = (Vec::new(), HashMap::<_, Family>::new());
        for (index, failed) in self.errors.iter().enumerate() {
            let (record, node) = (&failed.rejected.record, &nodes[failed.node]);
            let key = key(&record.header).filter(|_| failed.node != ORIGIN && !is_fed_error(node, record));
            let has_original = self.originals.of(&record.header).is_some() || is_straight_from_origin(nodes, failed);
            if let Some(key) = key.filter(|_| has_original) {
                families.entry(key).or_default().errors.push(index);
            }
            let obstacle = if failed.node == ORIGIN { Obstacle::Unread } else { Obstacle::NoOriginal };
            lineages.push(Lineage { first: index, obstacle: Some(obstacle), ..Lineage::default() });
        }
        for (destination, keys) in &self.deliveries.0 {
            for key in keys {
                if let Some(family) = families.get_mut(key) {
                    *family.given.entry(*destination).or_default() += 1;
                }
            }
        }
        for family in families.values() {
            let (written_to, partly_written_to) = family.destinations(nodes, &self.errors);
            for &index in &family.errors {
                let (written_to, partly_written_to) = (written_to.clone(), partly_written_to.clone());
                lineages[index] = Lineage { first: family.errors[0], written_to, partly_written_to, obstacle: None };
            }
        }
        lineages
    }
}

impl Family {
    /// The ids of those that have all that they were meant to get of the original, and of those that have some of it.
    fn destinations(&self, nodes: &[Node], errors: &[Failed]) -> (Vec<String>, Vec<String>) {
        let failed_at = || self.errors.iter().map(|&index| errors[index].node);
        let source = errors[self.errors[0]].rejected.record.header.source();
        let (mut whole, mut partly) = (source.map(|source| source.written_to.clone()).unwrap_or_default(), Vec::new());
        let has_written = |at: &usize| self.given[at] > failed_at().filter(|failed| failed == at).count();
        for at in self.given.keys().copied().filter(has_written).collect::<BTreeSet<_>>() {
            let lacks_some = reach(nodes, failed_at()).contains(&at);
            (if lacks_some { &mut partly } else { &mut whole }).push(nodes[at].id.clone());
        }
        (whole, partly)
    }
}

/// These stages, and all that their records may get to. Events are no part of a record.
fn reach(nodes: &[Node], from: impl Iterator<Item = usize>) -> BTreeSet<usize> {
    let (mut reached, mut unseen) = (BTreeSet::new(), from.collect::<Vec<_>>());
    while let Some(at) = unseen.pop() {
        if reached.insert(at) {
            let lanes = nodes[at].readers.len() - usize::from(nodes[at].gives_events);
            unseen.extend(nodes[at].readers[..lanes].iter().flatten().map(|inlet| inlet.node));
        }
    }
    reached
}

/// Whether it came by `pipeline.errors`, and so is a note of a failure rather than a delivery.
fn is_fed_error(node: &Node, record: &Record) -> bool {
    node.follows_errors && record.header.error().is_some()
}

/// A pipeline of an origin and destinations alone keeps no originals, since nothing in it changes a record.
fn is_straight_from_origin(nodes: &[Node], failed: &Failed) -> bool {
    nodes.iter().skip(1).all(|node| node.is_destination)
        && nodes[ORIGIN].readers[0].iter().any(|inlet| inlet.node == failed.node)
        && failed.rejected.record.header.attribute("sdc.event.type").is_none()
}
