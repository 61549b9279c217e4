//! What the origins that read files share: telling files apart, and putting them away.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use millrace_record::Source;
use millrace_stage::streamsets::Translation;
use millrace_stage::{Bounds, Choice, Context, Json, StageError};
use serde::de::DeserializeOwned;

/// Since the epoch.
pub type Nanos = i64;

/// How an offset holds a number that may pass 2^53, which `jq` and JavaScript would round.
pub type Digits = serde_with::DisplayFromStr;

pub fn nanos(time: SystemTime) -> Nanos {
    time.duration_since(UNIX_EPOCH).map_or(0, |since| Nanos::try_from(since.as_nanos()).unwrap_or(Nanos::MAX))
}

pub fn modified(metadata: &Metadata) -> Nanos {
    metadata.modified().map_or(0, nanos)
}

/// It stays with a file that is renamed, but can be given to another once the file is deleted.
#[cfg(unix)]
pub fn inode(metadata: &Metadata) -> u64 {
    std::os::unix::fs::MetadataExt::ino(metadata)
}

#[cfg(not(unix))]
pub fn inode(metadata: &Metadata) -> u64 {
    metadata.created().map_or(0, nanos).cast_unsigned()
}

pub fn checksum(bytes: &[u8]) -> u32 {
    let mut crc = flate2::Crc::new();
    crc.update(bytes);
    crc.sum()
}

/// With the attributes `file`, `filename`, `mtime` and `offset`.
pub fn file_source(path: &Path, modified: Nanos, context: &Context) -> Source {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let attributes = [
        ("file", path.to_string_lossy().into()),
        ("filename", name.as_ref().into()),
        ("mtime", (modified / 1_000_000).to_string().into()),
    ];
    Source {
        name: name.into_owned(),
        creator: context.stage_id.clone(),
        attributes: attributes.into_iter().collect(),
        position_attribute: Some("offset"),
        ..Source::default()
    }
}

/// Reads an uploaded offset that is not in StreamSets' format.
pub fn own_offset<O: DeserializeOwned>(offset: &Json) -> Result<O, String> {
    let unlike = |error| format!("It is neither one that Millrace showed nor in StreamSets' format: {error}.");
    O::deserialize(offset).map_err(unlike)
}

#[derive(Debug, Clone, Copy, Choice)]
pub enum AfterReading {
    Keep,
    Archive,
    Delete,
}

impl AfterReading {
    /// Tells whether the original archives its files.
    pub fn translate(from: &mut Translation) -> bool {
        let fates = [("NONE", "keep"), ("ARCHIVE", "archive"), ("DELETE", "delete")];
        let is_archived = from.choice("after_reading", "postProcessing", "NONE", &fates) == "ARCHIVE";
        if is_archived {
            from.text("archive_directory", "archiveDir", "");
        }
        is_archived
    }
}

#[derive(PartialEq)]
pub enum Fate {
    Keep,
    Delete,
    MoveTo(PathBuf),
}

impl Fate {
    /// `name` is the path to give it in the folder that it is moved to.
    pub fn apply(
        &self,
        path: &Path,
        name: impl AsRef<Path>,
        code: &'static str,
        bounds: &Bounds,
    ) -> Result<(), StageError> {
        let move_to =
            |target: &Path| bounds.check(path).and(bounds.check(target)).and_then(|()| move_file(path, target));
        let (outcome, action) = match self {
            Fate::Keep => return Ok(()),
            Fate::Delete => (bounds.check(path).and_then(|()| fs::remove_file(path)), "deleted".to_owned()),
            Fate::MoveTo(folder) => (move_to(&folder.join(name)), format!("moved to {}", folder.display())),
        };
        outcome.map_err(|error| {
            let remedy = "Let the engine's user write there";
            StageError::new(code, format!("{} cannot be {action}: {error}. {remedy}.", path.display()))
        })
    }
}

/// Never overwrites: a second `a.csv` becomes `a.csv.1`.
fn move_file(from: &Path, wanted: &Path) -> io::Result<()> {
    fs::create_dir_all(wanted.parent().unwrap_or(wanted))?;
    let (mut to, mut copies) = (wanted.to_owned(), 0);
    while to.try_exists()? {
        copies += 1;
        to = wanted.with_added_extension(copies.to_string());
    }
    match fs::rename(from, &to) {
        Err(error) if error.kind() == ErrorKind::CrossesDevices => {
            fs::copy(from, &to)?;
            File::open(&to)?.sync_all()?;
            fs::remove_file(from)
        }
        outcome => outcome,
    }
}
