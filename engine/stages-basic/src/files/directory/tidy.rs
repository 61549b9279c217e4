//! Moves or deletes the files that Directory has finished with.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use millrace_stage::StageError;

use super::offset::{Finished, Stamp};

#[derive(PartialEq)]
pub enum Fate {
    Keep,
    Delete,
    MoveTo(PathBuf),
}

pub struct Tidy {
    pub read: Fate,
    pub unreadable: Fate,
}

impl Tidy {
    pub fn folders(&self) -> impl Iterator<Item = &Path> {
        [&self.read, &self.unreadable].into_iter().filter_map(|fate| match fate {
            Fate::MoveTo(folder) => Some(folder.as_path()),
            Fate::Keep | Fate::Delete => None,
        })
    }

    pub fn fate(&self, finished: &Finished) -> &Fate {
        if finished.is_unreadable { &self.unreadable } else { &self.read }
    }

    /// Can be repeated: it leaves alone a file that has gone, or is not the one that was read.
    pub fn apply(&self, root: &Path, finished: &Finished) -> Result<(), StageError> {
        let name = &finished.file.name;
        let path = root.join(name);
        if !path.metadata().is_ok_and(|metadata| Stamp::new(name, &metadata) == finished.file) {
            return Ok(());
        }
        let (outcome, action) = match self.fate(finished) {
            Fate::Keep => return Ok(()),
            Fate::Delete => (fs::remove_file(&path), "deleted".to_owned()),
            Fate::MoveTo(folder) => (move_file(&path, &folder.join(name)), format!("moved to {}", folder.display())),
        };
        outcome.map_err(|error| {
            let remedy = "Let the engine's user write there";
            StageError::new("SPOOLDIR_00", format!("{} cannot be {action}: {error}. {remedy}.", path.display()))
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
