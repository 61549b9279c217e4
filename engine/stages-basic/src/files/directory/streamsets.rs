//! Reads Data Collector's offset for Directory, which has an entry for each file that one of its threads last read.

use std::collections::BTreeMap;

use millrace_stage::{Json, Settings, Upload};
use serde::{Deserialize, Serialize};

const VERSION_KEY: &str = "$com.streamsets.pipeline.stage.origin.spooldir.SpoolDirSource.offset.version$";
/// Stands for a file before the first has been found.
const NO_FILE: &str = "NULL_FILE_ID-48496481-5dc5-46ce-9c31-3ab3e034730c";
const FINISHED: &str = "-1";
const REMEDY: &str = "Change it to 0 to read the file again, or to -1 to pass it over.";

/// A file, and how far Data Collector had read it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Inherited {
    /// Its path within the folder, or its whole path.
    pub name: String,
    /// The member of an archive that the mark is in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub member: Option<String>,
    pub mark: Mark,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mark {
    Start,
    /// Of the unpacked text, in UTF-16 units. It lies after the start of the last record read, and not after that of
    /// the next.
    Characters(u64),
    /// The byte at which a block starts, and how many of that block's records were read.
    Avro(u64, u64),
    End,
}

pub fn read(settings: &Settings, offsets: &BTreeMap<&str, &str>) -> Result<Vec<Inherited>, String> {
    let format = settings.get("format").and_then(Json::as_str).unwrap_or("delimited");
    let entries = match (offsets.get(Upload::POLL_KEY), offsets.get(VERSION_KEY)) {
        (Some(only), _) => match only.split_once("::") {
            Some((name, position)) => vec![(name, if position.is_empty() { "0" } else { position })],
            None => vec![(*only, "0")],
        },
        (None, Some(&"1")) => offsets.iter().map(|(name, position)| (*name, *position)).collect(),
        (None, Some(other)) => {
            return Err(format!("Its Directory offsets are of version {other}, and only 1 is known."));
        }
        (None, None) if offsets.is_empty() => Vec::new(),
        (None, None) => return Err(format!("It is not from a Directory origin, as it lacks the key {VERSION_KEY}.")),
    };
    let files = entries.into_iter().filter(|(name, _)| ![VERSION_KEY, NO_FILE, ""].contains(name));
    files.map(|(name, position)| inherited(name, position, format).map_err(|why| format!("In {name}, {why}"))).collect()
}

fn inherited(name: &str, position: &str, format: &str) -> Result<Inherited, String> {
    // A position is wrapped in JSON text, and that of an archive's member is wrapped twice.
    let unwrapped = |text: &str, key: &str| Some(serde_json::from_str::<Json>(text).ok()?[key].as_str()?.to_owned());
    let position = unwrapped(position, "POS").unwrap_or_else(|| position.to_owned());
    let (member, position) = (unwrapped(&position, "fileName"), unwrapped(&position, "fileOffset").unwrap_or(position));
    Ok(Inherited { name: name.to_owned(), member, mark: mark(&position, format)? })
}

fn mark(position: &str, format: &str) -> Result<Mark, String> {
    let unlike = || format!("`{position}` is not a position in the format `{format}`. {REMEDY}");
    let number = |text: &str| text.parse::<u64>().map_err(|_| unlike());
    match (position, format) {
        (FINISHED | "", _) => Ok(Mark::End),
        ("0", _) => Ok(Mark::Start),
        (_, "delimited" | "json" | "log" | "text") => number(position).map(Mark::Characters),
        // The one record has been read, and this is its length.
        (_, "binary") => number(position).map(|_| Mark::End),
        (_, "avro") => {
            let (block, records) = position.split_once("::").ok_or_else(unlike)?;
            Ok(Mark::Avro(number(block)?, number(records)?))
        }
        _ => Err(format!(
            "reading stopped part of the way, which Millrace cannot follow in the format `{format}`. {REMEDY}"
        )),
    }
}
