//! The values of an event, for conditions and templates to use.

use std::collections::BTreeMap;

use jiff::Timestamp;
use millrace_protocol::EventKind;
use serde_json::json;

use super::entities::subscription;
use super::template::{Escape, fill};
use crate::text;

const MAX_VALUE_CHARS: usize = 2000;

pub type Values = BTreeMap<String, String>;

pub fn tamed(given: impl IntoIterator<Item = (&'static str, String)>) -> Values {
    given.into_iter().map(|(name, value)| (name.to_owned(), text::tamed_within(&value, MAX_VALUE_CHARS))).collect()
}

/// Adds what every subscriber is told. `LINK` is a path until it is sent.
pub fn completed(kind: EventKind, mut values: Values, organization: &str, now: i64) -> Values {
    for name in kind.names() {
        values.entry(name.to_owned()).or_default();
    }
    let (summary, link) = wording(kind);
    let has_failed = kind == EventKind::JobStatusChanged
        && values["TO_COLOR"] == "RED"
        && values["TO_STATUS"].starts_with("INACTIVE");
    let summary = if has_failed { "The job “{{JOB_NAME}}” has failed: {{ERROR_MESSAGE}}" } else { summary };
    let common = tamed([
        ("EVENT", json!(kind).as_str().unwrap_or_default().to_owned()),
        ("SUMMARY", fill(summary, &values, Escape::Line)),
        ("LINK", fill(link, &values, Escape::Line)),
        ("ORGANIZATION", organization.to_owned()),
        ("TRIGGERED_ON", now.to_string()),
        ("TRIGGERED_AT", time(now)),
    ]);
    values.extend(common);
    values
}

pub fn for_subscription(mut values: Values, row: &subscription::Model, count: i64) -> Values {
    let (id, name) = (row.id.clone(), row.name.clone());
    values.extend(tamed([
        ("SUBSCRIPTION_ID", id),
        ("SUBSCRIPTION_NAME", name),
        ("TRIGGERED_COUNT", count.to_string()),
    ]));
    values
}

/// Made-up values, for a test.
pub fn samples(kind: EventKind, organization: &str, now: i64) -> Values {
    let sample = |name: &str| match kind.choices(name) {
        [first, second, ..] => if name.starts_with("FROM_") { second } else { first }.to_string(),
        _ if name.ends_with("_ID") => "0".repeat(32),
        _ if name.ends_with("_RECORDS") || ["ALERT_VALUE", "INSTANCE", "PIPELINE_VERSION"].contains(&name) => {
            "1".into()
        }
        _ if name.starts_with("PERIOD_") => time(now),
        _ => format!("Sample {}", name.trim_end_matches("_NAME").replace('_', " ").to_lowercase()),
    };
    let values = tamed(kind.names().into_iter().map(|name| (name, sample(name))));
    let mut values = completed(kind, values, organization, now);
    values.insert("SUMMARY".to_owned(), format!("Test: {}", values["SUMMARY"]));
    values.insert("LINK".to_owned(), "/subscriptions".to_owned());
    values
}

pub fn time(millis: i64) -> String {
    Timestamp::from_second(millis / 1000).unwrap_or_default().to_string()
}

/// The templates of its summary and of the path of its page.
fn wording(kind: EventKind) -> (&'static str, &'static str) {
    const JOB: &str = "/jobs/{{JOB_ID}}";
    const SLAS: &str = "/topologies/{{TOPOLOGY_ID}}?tab=slas";
    match kind {
        EventKind::JobStatusChanged => ("The job “{{JOB_NAME}}” went from {{FROM_STATUS}} to {{TO_STATUS}}.", JOB),
        EventKind::PipelineStatusChanged => ("The pipeline of the job “{{JOB_NAME}}” is now {{TO_STATUS}}.", JOB),
        EventKind::PipelineCommitted => {
            ("{{COMMITTER}} published v{{PIPELINE_VERSION}} of “{{PIPELINE_NAME}}”.", "/pipelines/{{PIPELINE_ID}}")
        }
        EventKind::SlaTriggered => ("The data SLA “{{SLA_LABEL}}” is breached: {{ALERT_TEXT}}", SLAS),
        EventKind::SlaResolved => ("The alert of the data SLA “{{SLA_LABEL}}” is resolved: {{ALERT_TEXT}}", SLAS),
        EventKind::AlertRaised => ("Alert on “{{ABOUT_NAME}}”: {{ALERT_TITLE}}", "/alerts"),
        EventKind::EngineNotResponding => ("The engine “{{ENGINE_NAME}}” is not responding.", "/engines/{{ENGINE_ID}}"),
        EventKind::FailoverExhausted => ("The job “{{JOB_NAME}}” has used up its failovers, and was stopped.", JOB),
        EventKind::ReportGenerated => ("The report “{{REPORT_NAME}}” is ready.", "{{REPORT_URL_PATH}}"),
    }
}

#[cfg(test)]
mod tests {
    use millrace_model::notifications::check_placeholders;

    use super::*;

    #[test]
    fn a_job_that_ends_red_is_said_to_have_failed() {
        let summary = |colour: &str| {
            let own = [
                ("JOB_NAME", "A"),
                ("FROM_STATUS", "ACTIVE"),
                ("TO_STATUS", "INACTIVE"),
                ("TO_COLOR", colour),
                ("ERROR_MESSAGE", "No disk."),
            ];
            completed(EventKind::JobStatusChanged, tamed(own.map(|(name, value)| (name, value.to_owned()))), "", 0)["SUMMARY"].clone()
        };
        assert_eq!(
            [summary("RED"), summary("GRAY")],
            ["The job “A” has failed: No disk.", "The job “A” went from ACTIVE to INACTIVE."]
        );
    }

    #[test]
    fn each_event_is_worded_with_its_own_values() {
        for kind in EventKind::ALL {
            let (summary, link) = wording(kind);
            assert_eq!(check_placeholders(&format!("{summary} {link}"), &kind.names()), Ok(()));
        }
    }
}
