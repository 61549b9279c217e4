//! Which files belong to one log, and their order.

use std::fs::{self, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};
use millrace_record::java::Regex;
use millrace_stage::{Bounds, Context, SettingError};
use walkdir::{DirEntry, WalkDir};

use super::{Naming, Tailed};
use crate::files::disk::inode;

pub const TOKEN: &str = "{PATTERN}";
const COMPRESSED: [&str; 5] = [".gz", ".zst", ".bz2", ".xz", ".zip"];

/// One row of the settings.
pub struct Watch {
    /// With a wildcard, the model for each family that it finds.
    pub family: Family,
    /// The folder up to the first wildcard.
    pub root: PathBuf,
    /// For paths within the root, and how deep they can be.
    wildcard: Option<(GlobMatcher, usize)>,
}

/// An active file and those that were rotated away from it.
#[derive(Clone)]
pub struct Family {
    pub folder: PathBuf,
    /// Of the active file, unless it holds the token.
    pub name: String,
    naming: Naming,
    pattern: Option<(String, Regex)>,
    first_file: String,
    pub tag: String,
    bounds: Bounds,
}

/// Older files sort first.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    Counted(std::cmp::Reverse<u64>),
    Named(String),
    Active,
}

pub struct Sibling {
    pub name: String,
    pub metadata: Metadata,
    /// `None` if its name is not one of the family's.
    pub rank: Option<Rank>,
}

impl Watch {
    pub fn new(tailed: Tailed, context: &Context) -> Result<Self, SettingError> {
        let invalid = |code, message: &str| Err(SettingError::new("path", message).with_code(code));
        let Tailed { path, naming, pattern, first_file, tag } = tailed;
        let (folder, name) = path.split_at(path.rfind(std::path::is_separator).map_or(0, |at| at + 1));
        let first_wildcard = path.replace(TOKEN, "").find(['*', '?', '[', '{']);
        let pattern = match naming {
            _ if name.is_empty() => return invalid("TAIL_20", "This is a folder. Add the file's name."),
            _ if folder.contains(TOKEN) => return invalid("TAIL_16", "`{PATTERN}` can only be in the file's name."),
            Naming::Pattern if first_wildcard.is_some() => {
                return invalid("TAIL_17", "A path cannot have both `{PATTERN}` and a wildcard. Remove one.");
            }
            _ if !name.contains(TOKEN) => None,
            Naming::Pattern => {
                let regex = Regex::compile(&pattern);
                Some((pattern, regex.map_err(|error| SettingError::new("pattern", error).with_code("TAIL_09"))?))
            }
            _ => return invalid("TAIL_08", "`{PATTERN}` is for files that are never renamed. Choose that naming."),
        };
        let family = Family {
            folder: context.resolve(folder),
            name: name.to_owned(),
            naming,
            pattern,
            first_file,
            tag,
            bounds: context.bounds.clone(),
        };
        let Some(at) = first_wildcard else {
            if !family.first_file.is_empty() && family.rank(&family.first_file).is_none() {
                let message = "This is neither the file's name nor that of an older one. Change it, or the naming.";
                return Err(SettingError::new("first_file", message).with_code("TAIL_19"));
            }
            return Ok(Self { root: family.folder.clone(), family, wildcard: None });
        };
        let (root, rest) = path.split_at(path[..at].rfind(std::path::is_separator).map_or(0, |at| at + 1));
        let glob = GlobBuilder::new(rest).literal_separator(true).build();
        let glob = glob.map_err(|error| SettingError::new("path", error))?.compile_matcher();
        let depth = if rest.contains("**") { usize::MAX } else { Path::new(rest).components().count() };
        Ok(Self { root: context.resolve(root), family, wildcard: Some((glob, depth)) })
    }

    /// The families that are on the disk now, and those of the `remembered` keys that are this watch's.
    pub fn families<'a>(&self, remembered: impl Iterator<Item = &'a String>, archive: Option<&Path>) -> Vec<Family> {
        let Some((glob, depth)) = &self.wildcard else { return vec![self.family.clone()] };
        let walk = WalkDir::new(&self.root).min_depth(1).max_depth(*depth).follow_links(true).into_iter();
        // A family's files are checked as they are listed.
        let is_open = |entry: &DirEntry| self.family.bounds.admits_entry(entry.path(), entry.file_type().is_file());
        let entries = walk.filter_entry(|entry| Some(entry.path()) != archive && is_open(entry)).flatten();
        let found = entries.filter(|entry| entry.file_type().is_file()).map(DirEntry::into_path);
        let mut paths: Vec<_> = found.chain(remembered.map(PathBuf::from)).collect();
        paths.retain(|path| path.strip_prefix(&self.root).is_ok_and(|inner| glob.is_match(inner)));
        // An active file sorts before its older ones, which the wildcard may match too.
        paths.sort();
        let mut families: Vec<Family> = Vec::new();
        for (folder, name) in paths.iter().filter_map(|path| Some((path.parent()?, path.file_name()?.to_str()?))) {
            let is_taken = families.iter().any(|other| other.rank(name).is_some() && other.folder == folder);
            if !is_taken && !is_compressed(name) {
                families.push(Family { folder: folder.to_owned(), name: name.to_owned(), ..self.family.clone() });
            }
        }
        families
    }
}

fn is_compressed(name: &str) -> bool {
    COMPRESSED.iter().any(|suffix| name.ends_with(suffix))
}

impl Family {
    /// What the offset lists it under.
    pub fn key(&self) -> String {
        let path = self.folder.join(&self.name).to_string_lossy().into_owned();
        self.pattern.as_ref().map_or_else(|| path.clone(), |(pattern, _)| path.replace(TOKEN, &format!("({pattern})")))
    }

    pub fn is_renamed(&self) -> bool {
        self.naming != Naming::Pattern
    }

    pub fn rank(&self, name: &str) -> Option<Rank> {
        let named = |fits: bool| (fits && !is_compressed(name)).then(|| Rank::Named(name.to_owned()));
        if let Some((_, pattern)) = &self.pattern {
            let (before, after) = self.name.split_once(TOKEN)?;
            return named(pattern.matches(name.strip_prefix(before)?.strip_suffix(after)?).unwrap_or(false));
        }
        let suffix = match name.strip_prefix(&self.name)? {
            "" => return Some(Rank::Active),
            rest => rest.strip_prefix('.')?,
        };
        let is_date = |parts: usize| {
            let is_number = |(index, part): (usize, &str)| {
                part.len() == if index == 0 { 4 } else { 2 } && part.bytes().all(|byte| byte.is_ascii_digit())
            };
            suffix.split('-').count() == parts && suffix.split('-').enumerate().all(is_number)
        };
        match self.naming {
            Naming::ReverseCounter => suffix.parse().ok().map(|count| Rank::Counted(std::cmp::Reverse(count))),
            Naming::Month | Naming::Week => named(is_date(2)),
            Naming::Day => named(is_date(3)),
            Naming::Hour => named(is_date(4)),
            Naming::Minute => named(is_date(5)),
            Naming::Alphabetical => named(true),
            Naming::Pattern => None,
        }
    }

    pub fn first_rank(&self) -> Option<Rank> {
        self.rank(&self.first_file)
    }

    /// The files that could be the family's, oldest first. `None` if the folder is missing, or a rotation is under way.
    pub fn siblings(&self) -> io::Result<Option<Vec<Sibling>>> {
        let identities = |siblings: &[Sibling]| -> Vec<_> {
            siblings.iter().map(|sibling| (sibling.name.clone(), inode(&sibling.metadata))).collect()
        };
        // One listing can miss a file that is being renamed.
        match self.list().and_then(|first| Ok((first, self.list()?))) {
            Ok((first, second)) => Ok((identities(&first) == identities(&second)).then_some(second)),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(error),
        }
    }

    fn list(&self) -> io::Result<Vec<Sibling>> {
        let stem = self.name.split(['.', '{']).next().unwrap_or_default();
        let mut siblings = Vec::new();
        self.bounds.check(&self.folder.join("."))?;
        for entry in fs::read_dir(self.folder.join("."))? {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().into_owned();
            if name.starts_with(stem)
                && self.bounds.admits_entry(&entry.path(), entry.file_type()?.is_file())
                && let Some(metadata) = entry.path().metadata().ok().filter(Metadata::is_file)
            {
                siblings.push(Sibling { rank: self.rank(&name), name, metadata });
            }
        }
        siblings.sort_by(|one, other| (&one.rank, &one.name).cmp(&(&other.rank, &other.name)));
        Ok(siblings)
    }
}
