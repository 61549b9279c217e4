//! The stages for Elasticsearch, Redis, MQTT, InfluxDB, Geo IP, e-mail and jobs.

use millrace_stage::Entry;

/// In the order in which the stage library lists them.
pub fn stages() -> Vec<Entry> {
    Vec::new()
}
