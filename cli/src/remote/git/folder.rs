//! The YAML files in those subfolders that are an estate's. Whatever else the folder holds is never opened.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use millrace_import::OpenError;
use millrace_model::closest;
use millrace_protocol::MAX_DOCUMENT_BYTES;
use millrace_protocol::estate::EstateKind;
use walkdir::WalkDir;

use super::names::{SUFFIX, VERSIONS, folder_of};

pub struct File {
    /// As the user would type it.
    pub path: PathBuf,
    /// Within the folder, with `/` between its steps.
    pub name: String,
    /// None for an earlier version.
    pub kind: Option<EstateKind>,
}

/// In a fixed order.
pub fn files_in(root: &Path) -> Result<Vec<File>> {
    let mut files = Vec::new();
    for kind in EstateKind::ALL.map(Some).into_iter().chain([None]) {
        let folder = root.join(kind.map_or(VERSIONS.to_owned(), folder_of));
        if !folder.try_exists().with_context(|| format!("cannot read {}", folder.display()))? {
            continue;
        }
        let walk = WalkDir::new(&folder).min_depth(1).follow_links(true).sort_by_file_name().into_iter();
        for entry in walk.filter_entry(|entry| !entry.file_name().to_string_lossy().starts_with('.')) {
            let path = entry.with_context(|| format!("cannot read {}", folder.display()))?.into_path();
            let steps: Vec<_> = path.strip_prefix(root)?.iter().map(|step| step.to_string_lossy()).collect();
            let name = steps.join("/");
            if [SUFFIX, ".yml"].iter().any(|end| name.to_lowercase().ends_with(end)) && path.is_file() {
                files.push(File { path, name, kind });
            }
        }
    }
    Ok(files)
}

/// A sentence for each subfolder that holds YAML, and whose name is nearly one of an estate's.
pub fn misnamed(root: &Path) -> Vec<String> {
    let known: Vec<_> = EstateKind::ALL.map(folder_of).into_iter().chain([VERSIONS.to_owned()]).collect();
    let doubt = |path: PathBuf| {
        let meant = closest(path.file_name()?.to_str()?, known.iter().map(String::as_str))?;
        // Through a link, or where case does not count, it is read after all.
        let is_read = root.join(meant).canonicalize().ok() == path.canonicalize().ok();
        let mut files = WalkDir::new(&path).min_depth(1).into_iter().flatten();
        let holds_yaml = files.any(|file| file.path().extension().is_some_and(|end| end == "yaml" || end == "yml"));
        (holds_yaml && !is_read).then(|| format!("{} is not read; did you mean `{meant}`?", path.display()))
    };
    let entries = WalkDir::new(root).min_depth(1).max_depth(1).sort_by_file_name().into_iter().flatten();
    entries.filter_map(|entry| doubt(entry.into_path())).collect()
}

pub fn text_of(path: &Path) -> Result<String> {
    let unreadable = || format!("cannot read {}", path.display());
    let size = path.metadata().with_context(unreadable)?.len();
    ensure!(size <= MAX_DOCUMENT_BYTES as u64, "{}: it is over {} MiB", path.display(), MAX_DOCUMENT_BYTES >> 20);
    let bytes = std::fs::read(path).with_context(unreadable)?;
    match millrace_import::decode(&bytes) {
        Ok(text) => Ok(text.into_owned()),
        Err(OpenError::Empty) => bail!("{}: it is empty", path.display()),
        Err(_) => bail!("{}: it is not text in UTF-8 or UTF-16; save it as UTF-8", path.display()),
    }
}
