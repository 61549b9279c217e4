//! How far each table has been read.

use std::collections::BTreeMap;

use millrace_stage::Upload;
use serde::{Deserialize, Serialize};

/// By the tables' names, each after its schema and a dot.
#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Offsets {
    pub tables: BTreeMap<String, TableOffset>,
}

#[derive(Default, Clone, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TableOffset {
    /// The offset columns, which `after` is meaningless without.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub columns: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<String>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub seen: String,
    /// Takes the place of the initial offsets, and is written as they are.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub start: Vec<String>,
    /// Of a table without a key.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_read: bool,
}

pub fn of_upload(upload: Upload) -> Result<Offsets, String> {
    let theirs = match upload {
        Upload::StreamSets(theirs) => theirs,
        Upload::Own(offset) => {
            let usage = r#"Write it as {"tables": {"SCHEMA.TABLE": {"start": ["COLUMN=VALUE"]}}}."#;
            return Offsets::deserialize(offset).map_err(|_| usage.to_owned());
        }
    };
    let mut offsets = Offsets::default();
    for (key, value) in theirs.into_iter().filter(|(key, _)| !key.starts_with('$')) {
        let term = |name: &str| key.split(";;;").find_map(|term| term.strip_prefix(name)?.strip_prefix('='));
        if term("partitioned") == Some("true") {
            return Err("A table was being read in partitions, whose offsets cannot be carried on from.".to_owned());
        }
        let offset = match value.strip_prefix("completed=") {
            Some(is_read) => TableOffset { is_read: is_read.starts_with("true"), ..TableOffset::default() },
            None if value.split("::").all(|pair| pair.contains('=')) => {
                TableOffset { start: value.split("::").map(str::to_owned).collect(), ..TableOffset::default() }
            }
            None => return Err("It is not the offset of a JDBC Multitable origin.".to_owned()),
        };
        offsets.tables.insert(term("tableName").unwrap_or(key).to_owned(), offset);
    }
    if offsets.tables.is_empty() { Err("It has the offset of no table.".to_owned()) } else { Ok(offsets) }
}
