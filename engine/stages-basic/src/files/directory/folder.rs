//! Finds the files that Directory has yet to read, in order.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use globset::GlobMatcher;
use millrace_record::java::Regex;
use millrace_stage::{Bounds, SettingError, StageError};
use walkdir::{DirEntry, WalkDir};

use super::Order;
use super::known::Known;
use super::offset::{Folders, Offset, Round, Stamp, arrival};
use crate::files::TEMPORARY_PREFIX;
use crate::files::disk::{Nanos, inode, nanos};

/// File times move in steps. Until a file's step is over, another file can still be given the same time.
const CLOCK_STEP: Duration = Duration::from_millis(20);
/// The step of a file system that keeps no fractions of a second.
const COARSE_CLOCK_STEP: Duration = Duration::from_secs(2);
const SECOND: Nanos = 1_000_000_000;
/// The most subfolders that an offset lists.
const MAX_FOLDERS: usize = 500;

pub struct Folder {
    pub root: PathBuf,
    pub bounds: Bounds,
    pub pattern: Pattern,
    pub order: Order,
    pub subfolders: bool,
    /// Folders that files are moved to.
    pub excluded: Vec<PathBuf>,
    pub first_file: String,
    pub skip_temporary_files: bool,
    pub may_be_missing: bool,
    pub min_age: Duration,
    /// Otherwise whatever is in the folder is new, even if it was there before.
    pub keeps_files: bool,
}

pub enum Pattern {
    Glob(GlobMatcher),
    Regex(Regex),
}

impl Pattern {
    pub fn matches(&self, name: &str) -> bool {
        match self {
            Pattern::Glob(glob) => glob.is_match(name),
            Pattern::Regex(regex) => regex.matches(name).unwrap_or(false),
        }
    }
}

pub struct Listed {
    pub path: PathBuf,
    pub stamp: Stamp,
    pub arrival: Nanos,
    /// The same for as long as the file keeps its name and content. `None` if its times could not tell.
    pub identity: Option<u64>,
}

#[derive(Default)]
pub struct Listing {
    pub files: VecDeque<Listed>,
    /// That the files belong to, in timestamp order.
    pub round: Option<Round>,
    /// For the offset to take when a new round's first file is opened.
    pub folders: Option<Folders>,
    /// Whether there are more, which are too young to read.
    pub has_young_files: bool,
}

impl Folder {
    pub fn check(&self) -> Result<(), SettingError> {
        self.bounds.check_setting("directory", &self.root)?;
        let Err(error) = self.root.read_dir() else { return Ok(()) };
        let (code, problem) = match error.kind() {
            ErrorKind::NotFound if self.may_be_missing => return Ok(()),
            ErrorKind::NotFound => {
                ("SPOOLDIR_12", "does not exist. Create it, correct the path, or allow a late directory".to_owned())
            }
            ErrorKind::NotADirectory => {
                ("SPOOLDIR_13", "is a file. Give its folder here, and its name as the pattern".to_owned())
            }
            _ => ("SPOOLDIR_38", format!("cannot be read: {error}. Give the engine's user access to it")),
        };
        Err(SettingError::new("directory", format!("The folder {} {problem}.", self.root.display())).with_code(code))
    }

    pub fn list_after(&self, offset: &mut Offset, known: &mut Known) -> Result<Listing, StageError> {
        self.check()?;
        match self.order {
            Order::Lexicographical => self.list_by_name(offset.place.as_ref().map(|place| place.file.name.as_str())),
            Order::Timestamp => {
                let listing = self.list_by_time(offset, known)?;
                if !listing.has_young_files || !self.min_age.is_zero() {
                    return Ok(listing);
                }
                // A preview looks only once, and must see a file that has just been written.
                std::thread::sleep(CLOCK_STEP);
                self.list_by_time(offset, known)
            }
        }
    }

    fn list_by_name(&self, last_name: Option<&str>) -> Result<Listing, StageError> {
        let mut files = self.scan(|name| Some(name) > last_name && name >= self.first_file.as_str())?;
        files.sort_unstable_by(|a, b| a.stamp.name.cmp(&b.stamp.name));
        let now = SystemTime::now();
        let young = files.iter().position(|file| !self.min_age.is_zero() && file.arrival > nanos(now - self.min_age));
        files.truncate(young.unwrap_or(files.len()));
        Ok(Listing { files: files.into(), has_young_files: young.is_some(), ..Listing::default() })
    }

    fn list_by_time(&self, offset: &mut Offset, known: &mut Known) -> Result<Listing, StageError> {
        let now = SystemTime::now();
        let mut files = self.scan(|_| true)?;
        files.sort_unstable_by(|a, b| (a.stamp.modified, &a.stamp.name).cmp(&(b.stamp.modified, &b.stamp.name)));
        let folders = self.date_by_folder(&mut files, offset);
        known.sift(&mut files, offset);
        let last_round = offset.round;
        if let Some(round) = last_round {
            let is_left = |file: &Listed| file.arrival <= round.until;
            if files.iter().any(is_left) {
                files.retain(is_left);
                return Ok(Listing { files: files.into(), round: last_round, ..Listing::default() });
            }
            offset.round = Some(Round { reached: Nanos::MAX, ..round });
        }
        let after = last_round.map(|round| round.until);
        let is_coarse = files.iter().all(|file| file.arrival % SECOND == 0);
        let settled = nanos(now - self.min_age.max(if is_coarse { COARSE_CLOCK_STEP } else { CLOCK_STEP }));
        let arrivals = || files.iter().map(|file| file.arrival);
        let has_young_files = arrivals().any(|arrival| arrival > settled);
        let until = arrivals().filter(|&arrival| arrival <= settled).max();
        // The round also covers the files before the first one, so that the next does not take them for new.
        let first = files.iter().position(|file| after.is_none() && file.stamp.name == self.first_file);
        let files = files.into_iter().skip(first.unwrap_or(0)).filter(|file| file.arrival <= settled).collect();
        let round = until.map(|until| Round { after, until, reached: 0 });
        Ok(Listing { files, round, folders: Some(folders), has_young_files })
    }

    /// Moving a folder in leaves its files' times alone, so those in an unknown one are dated after the last round.
    fn date_by_folder(&self, files: &mut [Listed], offset: &Offset) -> Folders {
        let date = |path: &Path| {
            let metadata = path.metadata().ok()?;
            let key = format!("{:x}-{:x}", inode(&metadata), metadata.created().map_or(0, nanos));
            let (Some(round), Some(known)) = (offset.round, &offset.folders) else { return Some((key, 0)) };
            let has_changed = |folder: &Path| folder.metadata().is_ok_and(|folder| arrival(&folder) > round.until);
            let may_be_new = || path.ancestors().take_while(|folder| *folder != self.root).any(has_changed);
            let since = known.get(&key).copied().unwrap_or_else(|| if may_be_new() { round.until + 1 } else { 0 });
            Some((key, since))
        };
        let mut dates = HashMap::new();
        for Listed { path, arrival, .. } in files {
            let Some(parent) = path.parent().filter(|parent| *parent != self.root) else { continue };
            if let Some((_, since)) = dates.entry(parent).or_insert_with(|| date(parent)) {
                *arrival = (*arrival).max(*since);
            }
        }
        (self.subfolders && dates.len() <= MAX_FOLDERS)
            .then(|| dates.into_values().flatten().collect::<BTreeMap<_, _>>())
    }

    pub fn scan(&self, is_wanted: impl Fn(&str) -> bool) -> Result<Vec<Listed>, StageError> {
        let walk = WalkDir::new(&self.root).min_depth(1).max_depth(if self.subfolders { usize::MAX } else { 1 });
        let mut files = Vec::new();
        let is_read = |entry: &DirEntry| self.admits(entry) && !self.excluded.iter().any(|other| other == entry.path());
        for entry in walk.into_iter().filter_entry(is_read) {
            match entry.map_err(io::Error::from).and_then(|entry| self.examine(entry, &is_wanted)) {
                Ok(file) => files.extend(file),
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                Err(error) => {
                    let root = self.root.display();
                    let message = format!("{root} cannot be listed: {error}. Give the engine's user access to it.");
                    return Err(StageError::new("SPOOLDIR_36", message));
                }
            }
        }
        Ok(files)
    }

    /// What is out of bounds is passed over.
    pub fn admits(&self, entry: &DirEntry) -> bool {
        self.bounds.admits_entry(entry.path(), entry.file_type().is_file())
    }

    /// `name` may come from an uploaded offset, or have become a link since it was listed.
    pub fn open(&self, name: impl AsRef<Path>) -> io::Result<File> {
        let path = self.root.join(name);
        self.bounds.check(&path).and_then(|()| File::open(path))
    }

    fn examine(&self, entry: DirEntry, is_wanted: impl Fn(&str) -> bool) -> io::Result<Option<Listed>> {
        let file_name = entry.file_name().to_string_lossy();
        let name = entry.path().strip_prefix(&self.root).unwrap_or(entry.path()).to_string_lossy();
        let is_temporary = self.skip_temporary_files && file_name.starts_with(TEMPORARY_PREFIX);
        if is_temporary || !is_wanted(&name) || !self.pattern.matches(&file_name) {
            return Ok(None);
        }
        let metadata = entry.path().metadata()?;
        // A new link to an old file is an arrival too.
        let linked = if entry.path_is_symlink() { arrival(&entry.metadata()?) } else { 0 };
        let (stamp, arrival) = (Stamp::new(&name, &metadata), arrival(&metadata).max(linked));
        // Archives and build tools give different content the same time, but only ever in whole seconds.
        let identity = (self.keeps_files && stamp.modified % SECOND != 0).then(|| {
            let mut hasher = DefaultHasher::new();
            (&stamp.name, stamp.size, stamp.modified, inode(&metadata)).hash(&mut hasher);
            hasher.finish()
        });
        Ok(metadata.is_file().then(|| Listed { path: entry.into_path(), stamp, arrival, identity }))
    }
}
