//! One answer to Prometheus. It is put together for each request, so it never lists what has since gone.

use std::sync::atomic::AtomicU64;

use millrace_protocol::Vitals;
use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::{Metric, Registry};

pub type Labels = Vec<(&'static str, String)>;

/// Every name gets the prefix `millrace_`, and a counter's the suffix `_total`.
pub struct Scrape(Registry);

impl Scrape {
    pub const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

    /// Starts with the vitals of the process that answers, if the caller may know them.
    pub fn new(process: Option<Vitals>) -> Self {
        let mut scrape = Self(Registry::with_prefix("millrace"));
        if let Some(vitals) = process {
            scrape.vitals("process", &[(Labels::new(), vitals)]);
        }
        scrape
    }

    /// A metric that its owner keeps between scrapes.
    pub fn add(&mut self, name: &str, help: &str, metric: impl Metric) {
        self.0.register(name, help, metric);
    }

    pub fn gauge(&mut self, name: &str, help: &str, value: f64) {
        self.gauges(name, help, [(Labels::new(), value)]);
    }

    pub fn gauges(&mut self, name: &str, help: &str, values: impl IntoIterator<Item = (Labels, f64)>) {
        let family = Family::<Labels, Gauge<f64, AtomicU64>>::default();
        for (labels, value) in values {
            family.get_or_create(&labels).set(value);
        }
        self.add(name, help, family);
    }

    pub fn counters(&mut self, name: &str, help: &str, values: impl IntoIterator<Item = (Labels, f64)>) {
        let family = Family::<Labels, Counter<f64, AtomicU64>>::default();
        for (labels, value) in values {
            family.get_or_create(&labels).inc_by(value);
        }
        self.add(name, help, family);
    }

    pub fn vitals(&mut self, prefix: &str, processes: &[(Labels, Vitals)]) {
        let mut add = |name: &str, help: &str, read: fn(&Vitals) -> f64| {
            let values = processes.iter().map(|(labels, vitals)| (labels.clone(), read(vitals)));
            self.gauges(&format!("{prefix}_{name}"), help, values);
        };
        add("cpu_ratio", "What it uses of all its cores, from 0 to 1", |vitals| f64::from(vitals.cpu_percent) / 100.0);
        add("cores", "The cores that it may use", |vitals| vitals.cores.into());
        add("memory_bytes", "Its resident memory", |vitals| vitals.memory_bytes as f64);
        add("memory_limit_bytes", "Its container's memory, or else its machine's", |vitals| {
            vitals.memory_limit_bytes as f64
        });
        add("start_time_seconds", "When it started", |vitals| vitals.started_at as f64 / 1000.0);
    }

    pub fn into_text(self) -> String {
        let mut text = String::new();
        // Writing to a string cannot fail.
        let _ = encode(&mut text, &self.0);
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_stays_inside_its_label() {
        let mut scrape = Scrape::new(Some(Vitals { cpu_percent: 50.0, ..Vitals::default() }));
        scrape.counters("records", "Read", [(vec![("job_name", "a\"} 1\nb\\".to_owned())], 7.0)]);
        let text = scrape.into_text();
        assert!(text.contains("\nmillrace_records_total{job_name=\"a\\\"} 1\\nb\\\\\"} 7.0\n"), "{text}");
        assert!(text.lines().any(|line| line.starts_with("millrace_process_cpu_ratio") && line.ends_with(" 0.5")));
        assert!(text.ends_with("# EOF\n"));
    }
}
