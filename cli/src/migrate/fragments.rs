//! Gives each fragment that a box holds a file, so that it can be mended and be given its secrets.

use std::collections::BTreeSet;

use millrace_model::{Pipeline, Verdict};
use millrace_protocol::estate::EstateKey;

use super::convert::Converted;
use super::migration::key_of;

/// Appends those that did not also come by themselves, and returns the keys of all that boxes hold.
pub fn add_embedded(all: &mut Vec<Converted>) -> BTreeSet<EstateKey> {
    let arrived: BTreeSet<_> = all.iter().map(|one| key_of(&one.document)).collect();
    let (mut held, mut embedded) = (BTreeSet::new(), Vec::new());
    for host in all.iter() {
        for (_, used) in host.document.boxes() {
            let key = key_of(&used.document);
            if !arrived.contains(&key) && !held.contains(&key) {
                embedded.push(of_copy(used.document.clone(), &host.source));
            }
            held.insert(key);
        }
    }
    all.extend(embedded);
    held
}

fn of_copy(mut document: Pipeline, source: &str) -> Converted {
    document.arrange_if_needed();
    Converted {
        source: source.to_owned(),
        document,
        labels: Vec::new(),
        verdict: Verdict::default(),
        logins: Vec::new(),
        credentials: Vec::new(),
        connections_needed: Vec::new(),
        checkpoint: None,
        remarks: Vec::new(),
    }
}
