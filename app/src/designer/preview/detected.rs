//! What an origin worked out about its files, from the `detected.*` header attributes, in plain words.

use indexmap::IndexSet;
use millrace_protocol::RecordView;

use crate::kit::format;

/// One line for each way in which these records' files were written.
pub fn findings<'a>(records: impl Iterator<Item = &'a RecordView>) -> IndexSet<String> {
    let line = |record: &RecordView| {
        let phrase = |(name, value): (&String, &String)| Some(phrase(name.strip_prefix("detected.")?, value));
        record.attributes.iter().filter_map(phrase).collect::<Vec<_>>().join(", ")
    };
    records.map(line).filter(|line| !line.is_empty()).collect()
}

fn phrase(name: &str, value: &str) -> String {
    match (name, value.parse()) {
        ("charset", _) => value.to_owned(),
        ("delimiter", _) if value.chars().count() > 1 => format!("{value}s"),
        ("delimiter", _) => format!("“{value}” between fields"),
        ("skipped_lines", Ok(count)) => format!("{} above the header", format::plural(count, "line")),
        ("padding", _) => format!("padded with {value}"),
        _ => format!("{} {value}", name.replace('_', " ")),
    }
}
