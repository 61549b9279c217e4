//! Which files a pull may replace with nothing lost: those that are as a pull left them, and those that git has.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::Path;
use std::process::Command;

use super::folder::text_of;
use super::names::digest;

/// It ignores itself, so that it takes no part in a commit or a merge.
const OWN_FOLDER: &str = ".millrace";
const RECORD: &str = "pulled.json";
/// So that a command line stays short enough for every system.
const PATHS_AT_ONCE: usize = 100;

/// The digest of each file as a pull wrote it, by its path within the folder.
#[derive(Default)]
pub struct Pulled(BTreeMap<String, u32>);

impl Pulled {
    /// Without a record, no file is known to be untouched.
    pub fn read(root: &Path) -> Self {
        let bytes = fs::read(root.join(OWN_FOLDER).join(RECORD)).unwrap_or_default();
        Self(serde_json::from_slice(&bytes).unwrap_or_default())
    }

    pub fn save(root: &Path, texts: impl Iterator<Item = (String, String)>) -> std::io::Result<()> {
        let (folder, digests) =
            (root.join(OWN_FOLDER), BTreeMap::from_iter(texts.map(|(name, text)| (name, digest(&text)))));
        fs::create_dir_all(&folder)?;
        fs::write(folder.join(".gitignore"), "*\n")?;
        fs::write(folder.join(RECORD), serde_json::to_vec(&digests)?)
    }

    /// Those of the files whose content is nowhere else.
    pub fn edited<'a>(&self, root: &Path, names: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
        let is_as_pulled =
            |name: &str| text_of(&root.join(name)).is_ok_and(|text| self.0.get(name) == Some(&digest(&text)));
        let names: Vec<_> = names.filter(|name| !is_as_pulled(name)).collect();
        if names.is_empty() { names } else { uncommitted(root, &names) }
    }
}

/// It compares contents, since `git status` is silent about a file that is ignored or assumed unchanged.
fn uncommitted<'a>(root: &Path, names: &[&'a str]) -> Vec<&'a str> {
    let listing = git(root, &["ls-tree", "-r", "-z", "HEAD"]);
    let entries = listing.split('\0').filter_map(|entry| entry.split_once('\t'));
    let committed: HashMap<_, _> =
        entries.filter_map(|(about, name)| Some((name, about.rsplit(' ').next()?))).collect();
    let mut lacking = Vec::new();
    for names in names.chunks(PATHS_AT_ONCE) {
        let hashes = git(root, &[&["hash-object", "--"], names].concat());
        let mut hashes = hashes.lines();
        lacking
            .extend(names.iter().filter(|name| hashes.next().is_none_or(|hash| committed.get(**name) != Some(&hash))));
    }
    lacking
}

/// Blank where there is no git, no repository or no commit.
fn git(root: &Path, arguments: &[&str]) -> String {
    let done = Command::new("git").args(arguments).current_dir(root).output().ok().filter(|done| done.status.success());
    done.map(|done| String::from_utf8_lossy(&done.stdout).into_owned()).unwrap_or_default()
}
