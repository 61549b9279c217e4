//! The stages for Elasticsearch and OpenSearch.

mod client;
mod connection;
mod destination;
mod origin;

use millrace_stage::Entry;

const LIBRARY: &str = "elasticsearch";

/// In the order in which the stage library lists them.
pub fn stages() -> Vec<Entry> {
    vec![Entry::of::<origin::SearchOrigin>(), Entry::of::<destination::SearchDestination>()]
}
