//! Reads Data Collector's offset for File Tail, and finds the files that it means.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use md5::{Digest, Md5};
use millrace_stage::Upload;
use serde::{Deserialize, Serialize};
use serde_with::As;

use super::family::{Family, Sibling, TOKEN};
use super::place::{Place, open, read_at};
use crate::files::disk::{Digits, inode};

const NOT_THEIRS: &str = "It is not from a File Tail origin.";

/// A file, and how far Data Collector had read it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Inherited {
    /// The path that was followed, as in the settings but for wildcards.
    pub log: String,
    /// Under which the file was last seen.
    pub name: String,
    #[serde(with = "As::<Digits>")]
    inode: u64,
    head_length: u64,
    /// The MD5 of that many bytes, in base64.
    head_hash: String,
    /// None once it was finished.
    pub bytes: Option<u64>,
    is_in_long_line: bool,
}

/// The oldest releases know a file by its inode alone.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct LiveFile {
    path: PathBuf,
    /// As in `(dev=fd01,ino=1234)`.
    inode: String,
    #[serde(default)]
    head_len: u64,
    #[serde(default)]
    head_hash: String,
}

/// Their offset is JSON text that maps `PATH||PATTERN` to `BYTES::FILE`, or to nothing if no file was found yet.
pub fn read(offsets: &BTreeMap<&str, &str>) -> Result<Vec<Inherited>, String> {
    let Some(text) = offsets.get(Upload::POLL_KEY) else {
        return if offsets.is_empty() { Ok(Vec::new()) } else { Err(NOT_THEIRS.to_owned()) };
    };
    let by_log: BTreeMap<String, String> = serde_json::from_str(text).map_err(|_| NOT_THEIRS)?;
    let started = by_log.iter().filter(|(_, place)| !place.is_empty());
    started.map(|(key, place)| Inherited::read(key, place).ok_or_else(|| NOT_THEIRS.to_owned())).collect()
}

impl Inherited {
    fn read(key: &str, place: &str) -> Option<Self> {
        let ((log, _), (position, file)) = (key.split_once("||")?, place.split_once("::")?);
        let (position, file): (i64, LiveFile) = (position.parse().ok()?, serde_json::from_str(file).ok()?);
        let inode = file.inode.split_once("ino=").and_then(|(_, digits)| digits.trim_end_matches(')').parse().ok());
        Some(Self {
            log: log.replace("${PATTERN}", TOKEN),
            name: file.path.file_name()?.to_str()?.to_owned(),
            inode: inode.unwrap_or_default(),
            head_length: file.head_len,
            head_hash: file.head_hash,
            bytes: (position != i64::MAX).then_some(position.unsigned_abs()),
            is_in_long_line: position < 0,
        })
    }

    /// Which of `all` is this family's. A log whose name no other has may have moved to another folder.
    pub fn position(all: &[Self], family: &Family, families: &[Family]) -> Option<usize> {
        let is_named = |one: &Self| Path::new(&one.log).ends_with(&family.name) && family.rank(&one.name).is_some();
        let named: Vec<_> = (0..all.len()).filter(|&at| is_named(&all[at])).collect();
        let is_unique = named.len() == 1 && families.iter().filter(|other| other.name == family.name).count() == 1;
        named.into_iter().find(|&at| is_unique || Path::new(&all[at].log).parent() == Some(&family.folder))
    }

    /// The place in the file, under any name, or else in a copy of it.
    pub fn find(&self, family: &Family, siblings: &[Sibling]) -> io::Result<Option<Place>> {
        let originals = siblings.iter().filter(|file| inode(&file.metadata) == self.inode);
        let namesakes = siblings.iter().filter(|file| file.name == self.name);
        // Every file starts with no bytes, so that tells none apart.
        let renamed = siblings.iter().filter(|file| self.head_length > 0 && family.is_renamed() && file.rank.is_some());
        for sibling in originals.chain(namesakes).chain(renamed) {
            let (length, Some(file)) = (sibling.metadata.len(), open(family, sibling)?) else { continue };
            let hash = BASE64_STANDARD.encode(Md5::digest(read_at(&file, 0, self.head_length)?));
            let bytes = self.bytes.unwrap_or(length);
            if bytes <= length && (self.head_length == 0 || hash == self.head_hash) {
                let mut place = Place::within(sibling, &file, bytes)?;
                place.is_in_long_line = self.is_in_long_line;
                return Ok(Some(place));
            }
        }
        Ok(None)
    }
}
