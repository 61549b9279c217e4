//! Gives each fragment that a box holds a file, so that it can be mended and be given its secrets.

use std::collections::BTreeSet;

use anyhow::Result;
use millrace_model::Pipeline;
use millrace_protocol::estate::EstateKey;

use super::convert::{Converted, Converter, named_connections};
use super::migration::key_of;
use super::secrets;

/// Appends those that did not also come by themselves, and returns the keys of all that boxes hold.
pub fn add_embedded(all: &mut Vec<Converted>, converter: &Converter) -> Result<BTreeSet<EstateKey>> {
    let arrived: BTreeSet<_> = all.iter().map(|one| key_of(&one.document)).collect();
    let (mut held, mut embedded) = (BTreeSet::new(), Vec::new());
    for host in all.iter() {
        for (_, used) in host.document.boxes() {
            let key = key_of(&used.document);
            if !arrived.contains(&key) && !held.contains(&key) {
                embedded.push(of_copy(used.document.clone(), host, converter)?);
            }
            held.insert(key);
        }
    }
    all.extend(embedded);
    Ok(held)
}

fn of_copy(mut document: Pipeline, host: &Converted, converter: &Converter) -> Result<Converted> {
    document.arrange_if_needed();
    // The others are shared ones, which the migration made.
    let mut connections_needed = named_connections(&document, converter.registry().catalog());
    connections_needed.retain(|named| host.connections_needed.contains(named));
    Ok(Converted {
        source: host.source.clone(),
        verdict: converter.judge(&document)?,
        credentials: secrets::credentials(&document),
        connections_needed,
        document,
        labels: Vec::new(),
        logins: Vec::new(),
        checkpoint: None,
        is_last_run_lost: false,
        remarks: Vec::new(),
    })
}
