//! The stages for Redis, MQTT, InfluxDB, Geo IP, e-mail and a hub's jobs.

mod email;
mod geoip;
mod influxdb;
mod mqtt;
mod orchestration;
mod redis;
mod socket;
mod text;
mod trouble;
mod web;

use millrace_stage::Entry;

/// In the order in which the stage library lists them.
pub fn stages() -> Vec<Entry> {
    vec![
        Entry::of::<mqtt::MqttSubscriber>(),
        Entry::of::<orchestration::StartJobsOrigin>(),
        Entry::of::<redis::RedisLookup>(),
        Entry::of::<geoip::GeoIp>().self_contained(),
        Entry::of::<orchestration::StartJobs>(),
        Entry::of::<redis::RedisDestination>(),
        Entry::of::<influxdb::InfluxDestination>(),
        Entry::of::<mqtt::MqttPublisher>(),
        Entry::of::<email::Email>(),
    ]
}
