//! Points in the line protocol, queries in InfluxQL, and their answers.
//!
//! A count is written as it is and a level as its mean, so that other tools can chart them with `sum` and `mean`.

use std::collections::HashMap;
use std::fmt::Write;

use serde::Deserialize;

use crate::metrics::archive::{Row, Wanted};
use crate::metrics::series::{Field, Point, Topic};
use crate::metrics::tiers::FINE;

/// Each carries its hub's name, or points that two hubs wrote for the same time would replace one another.
pub fn lines<'a>(points: impl Iterator<Item = &'a Point>, hub_name: &str) -> String {
    let mut text = String::new();
    for Point { key, topic, step, at, sums } in points {
        text.push_str(&measurement(topic, *step));
        let part = topic.part.filter(|tag| *tag != "hub");
        let tags = [(Some("hub"), hub_name), (part, &key.part), (topic.subject, &key.subject)];
        for (tag, value) in tags.into_iter().chain([(Some("organization"), &*key.organization)]) {
            if let Some(tag) = tag {
                let _ = write!(text, ",{tag}=");
                push_tag_value(&mut text, value);
            }
        }
        let _ = write!(text, " millis={}i", sums.millis as i64);
        for (field, sum) in topic.fields.iter().zip(sums.values) {
            let _ = match field {
                Field::Count(name) => write!(text, ",{name}={}i", sum as i64),
                Field::Level(name) => write!(text, ",{name}={}", sum / sums.millis),
            };
        }
        let _ = writeln!(text, " {at}");
    }
    text
}

/// The statements, and the topic of each. They take the parameters `organization` and `subject`.
pub fn select(wanted: &Wanted<'_>) -> (String, Vec<&'static Topic>) {
    let (mut statements, mut topics) = (Vec::new(), Vec::new());
    for &topic in wanted.topics {
        let column = |field: &Field| match field {
            Field::Count(name) => format!(", sum({})", identifier(name)),
            Field::Level(name) => format!(", mean({})", identifier(name)),
        };
        let columns: String = topic.fields.iter().map(column).collect();
        let subject = topic.subject.map(|tag| format!(" AND {} = $subject", identifier(tag))).unwrap_or_default();
        let part = topic.part.map(|tag| format!(", {}", identifier(tag))).unwrap_or_default();
        for (tier, range) in &wanted.plan.pieces {
            statements.push(format!(
                "SELECT sum(\"millis\"){columns} FROM {} WHERE \"organization\" = $organization{subject} \
                 AND time >= {}ms AND time < {}ms GROUP BY time({}ms){part} fill(none)",
                identifier(&measurement(topic, *tier)),
                range.start,
                range.end,
                wanted.plan.step
            ));
            topics.push(topic);
        }
    }
    (statements.join("; "), topics)
}

pub fn identifier(name: &str) -> String {
    format!("\"{}\"", name.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
}

fn measurement(topic: &Topic, step: i64) -> String {
    if step == FINE.step { topic.name.to_owned() } else { format!("{}_{}m", topic.name, step / 60_000) }
}

fn push_tag_value(text: &mut String, value: &str) {
    for character in value.chars() {
        if matches!(character, ',' | '=' | ' ') {
            text.push('\\');
        }
        text.push(character);
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Answer {
    /// Version 2 calls it a message.
    #[serde(alias = "message")]
    error: Option<String>,
    results: Vec<Outcome>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Outcome {
    statement_id: usize,
    error: Option<String>,
    series: Vec<Series>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Series {
    tags: HashMap<String, String>,
    /// The time, and then the columns that were asked for.
    values: Vec<Vec<Option<f64>>>,
}

impl Answer {
    pub fn error(&self) -> Option<&str> {
        self.error.as_deref().or_else(|| self.results.iter().find_map(|outcome| outcome.error.as_deref()))
    }

    /// `topics` are those of the statements.
    pub fn rows(self, topics: &[&'static Topic]) -> Vec<Row> {
        let mut rows = Vec::new();
        for outcome in self.results {
            let Some(topic) = topics.get(outcome.statement_id) else { continue };
            for Series { tags, values } in outcome.series {
                let part = tags.into_values().next().unwrap_or_default();
                for columns in values {
                    let columns: Vec<_> = columns.into_iter().map(Option::unwrap_or_default).collect();
                    if let [at, millis, values @ ..] = &columns[..] {
                        let sums = topic.sums(*millis, values);
                        rows.push(Row { topic: topic.name.to_owned(), part: part.clone(), at: *at as i64, sums });
                    }
                }
            }
        }
        rows
    }
}
