//! Moves or deletes the files that Directory has finished with.

use std::path::Path;
use std::time::{Duration, Instant, SystemTime};

use millrace_stage::{SettingError, StageError};
use walkdir::{DirEntry, WalkDir};

use super::folder::Folder;
use super::offset::{Finished, Stamp, arrival};
use crate::files::disk::{Fate, nanos};

const FAILED: &str = "SPOOLDIR_00";
const PURGE_INTERVAL: Duration = Duration::from_secs(60);

pub struct Tidy {
    pub read: Fate,
    pub unreadable: Fate,
    /// How long a file stays in the archive, if not for ever.
    pub retention: Option<Duration>,
    /// `None` until the first commit, since a preview must delete nothing.
    pub next_purge: Option<Instant>,
}

impl Tidy {
    pub fn folders(&self) -> impl Iterator<Item = &Path> {
        [&self.read, &self.unreadable].into_iter().filter_map(|fate| match fate {
            Fate::MoveTo(folder) => Some(folder.as_path()),
            Fate::Keep | Fate::Delete => None,
        })
    }

    pub fn check(&self, folder: &Folder) -> Result<(), SettingError> {
        for (field, fate) in [("archive_directory", &self.read), ("error_directory", &self.unreadable)] {
            if let Fate::MoveTo(target) = fate {
                folder.bounds.check_setting(field, target)?;
            }
        }
        Ok(())
    }

    pub fn fate(&self, finished: &Finished) -> &Fate {
        if finished.is_unreadable { &self.unreadable } else { &self.read }
    }

    /// Can be repeated: it leaves alone a file that has gone, or is not the one that was read.
    pub fn apply(&self, folder: &Folder, finished: &Finished) -> Result<(), StageError> {
        let name = &finished.file.name;
        let path = folder.root.join(name);
        if !path.metadata().is_ok_and(|metadata| Stamp::new(name, &metadata) == finished.file) {
            return Ok(());
        }
        self.fate(finished).apply(&path, name, FAILED, &folder.bounds)
    }

    pub fn start_purging(&mut self) {
        self.next_purge.get_or_insert_with(Instant::now);
    }

    pub fn purge(&mut self, folder: &Folder) -> Result<(), StageError> {
        let Some(retention) = self.retention.filter(|_| self.next_purge.is_some_and(|at| at <= Instant::now())) else {
            return Ok(());
        };
        self.next_purge = Some(Instant::now() + PURGE_INTERVAL);
        self.purge_before(SystemTime::now().checked_sub(retention).unwrap_or(SystemTime::UNIX_EPOCH), folder)
    }

    /// Deletes what was archived before then, going by the pattern, and never a file that has yet to be read.
    fn purge_before(&self, limit: SystemTime, folder: &Folder) -> Result<(), StageError> {
        let Fate::MoveTo(archive) = &self.read else { return Ok(()) };
        let errors = if let Fate::MoveTo(errors) = &self.unreadable { Some(errors) } else { None };
        let spared: Vec<_> = errors.into_iter().chain([&folder.root]).flat_map(|path| path.canonicalize()).collect();
        let is_ours = |entry: &DirEntry| {
            let name = entry.file_name().to_string_lossy();
            let numbered = name.rsplit_once('.').filter(|(_, number)| number.parse::<u32>().is_ok());
            folder.pattern.matches(&name) || numbered.is_some_and(|(name, _)| folder.pattern.matches(name))
        };
        let is_due =
            |entry: &DirEntry| entry.metadata().is_ok_and(|file| file.is_file() && arrival(&file) < nanos(limit));
        let Ok(archive) = archive.canonicalize() else { return Ok(()) };
        let walk = WalkDir::new(archive).max_depth(if folder.subfolders { usize::MAX } else { 1 }).into_iter();
        let entries = walk
            .filter_entry(|entry| folder.admits(entry) && !spared.iter().any(|path| path == entry.path()))
            .flatten();
        entries
            .filter(is_ours)
            .filter(is_due)
            .try_for_each(|entry| Fate::Delete.apply(entry.path(), "", FAILED, &folder.bounds))
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::super::Order;
    use super::super::folder::Pattern;
    use super::*;

    #[test]
    fn retention_deletes_only_archived_files_whose_time_is_up() {
        let disk = tempfile::tempdir().unwrap();
        let names = ["a.csv", "a.csv.1", "notes.txt", "in/b.csv", "bad/c.csv"];
        for path in names.map(|name| disk.path().join(name)) {
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, "").unwrap();
        }
        let folder = Folder {
            bounds: Default::default(),
            root: disk.path().join("in"),
            pattern: Pattern::Glob(globset::Glob::new("*.csv").unwrap().compile_matcher()),
            order: Order::Timestamp,
            subfolders: true,
            excluded: Vec::new(),
            first_file: String::new(),
            skip_temporary_files: false,
            may_be_missing: false,
            min_age: Duration::ZERO,
            keeps_files: false,
        };
        let (read, unreadable) = (Fate::MoveTo(disk.path().into()), Fate::MoveTo(disk.path().join("bad")));
        let mut tidy = Tidy { read, unreadable, retention: Some(Duration::ZERO), next_purge: None };
        let left = || names.into_iter().filter(|name| disk.path().join(name).exists()).collect::<Vec<_>>();
        tidy.purge(&folder).unwrap();
        tidy.purge_before(SystemTime::now() - PURGE_INTERVAL, &folder).unwrap();
        assert_eq!(left(), names);
        tidy.purge_before(SystemTime::now() + PURGE_INTERVAL, &folder).unwrap();
        assert_eq!(left(), names[2..]);
    }
}
