//! Finds the pipelines in a folder, a zip or a single file, and converts them on all cores.

use std::fs::File;
use std::io::Read;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Context, Result, anyhow};
use millrace_import::{Collection, Found, MAX_FILE_BYTES, OpenError};
use serde::Serialize;
use walkdir::{DirEntry, WalkDir};

use super::convert::{Converted, Converter};
use super::folder::REPORT;

#[derive(Serialize)]
pub struct Skipped {
    pub path: String,
    pub reason: String,
}

type Outcome = Result<Converted, Skipped>;

/// In the order of their paths in a folder, and of a zip's members.
pub fn convert_all(path: &Path, converter: &Converter) -> Result<Vec<Outcome>> {
    let advice = "give a folder or a zip of exports, or a Data Collector's data directory";
    if !path.metadata().with_context(|| format!("cannot read {}; {advice}", path.display()))?.is_dir() {
        let refused = |error| anyhow!("cannot open {}: {error}", path.display());
        let file = read(path).map_err(refused)?;
        if let Some(zip) = Collection::of_zip(&file) {
            let zip = zip.map_err(refused)?;
            return Ok(convert(&zip, &zip.candidates(), converter));
        }
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        return Ok(convert(&Collection::new(vec![name], |_| Ok(file.clone())), &[0], converter));
    }
    let (files, unreadable) = list(path);
    let paths = files.iter().map(|file| relative(file, path)).collect();
    let folder = Collection::new(paths, |at| read(&files[at]));
    Ok(convert(&folder, &folder.candidates(), converter).into_iter().chain(unreadable.into_iter().map(Err)).collect())
}

fn convert(files: &Collection, candidates: &[usize], converter: &Converter) -> Vec<Outcome> {
    let outcome = |Found { path, opened, last_run }| {
        let converted = opened.map_err(Into::into).and_then(|portable| converter.convert(&path, portable, last_run));
        converted.map_err(|error| Skipped { path, reason: error.to_string() })
    };
    let of_file = |at: &usize| files.open(*at, converter.registry()).into_iter().map(outcome).collect::<Vec<_>>();
    on_all_cores(candidates, of_file).into_iter().flatten().collect()
}

/// Maps the items, and keeps their order.
pub fn on_all_cores<T: Sync, U: Send>(items: &[T], map: impl Fn(&T) -> U + Sync) -> Vec<U> {
    let next = AtomicUsize::new(0);
    let work = || {
        let turns = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        turns.map_while(|at| Some((at, map(items.get(at)?)))).collect::<Vec<_>>()
    };
    let mut done: Vec<_> = std::thread::scope(|scope| {
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        let workers: Vec<_> = (0..cores).map(|_| scope.spawn(work)).collect();
        let joined = workers.into_iter().map(|worker| worker.join());
        joined.flat_map(|done| done.unwrap_or_else(|panic| std::panic::resume_unwind(panic))).collect()
    });
    done.sort_unstable_by_key(|(at, _)| *at);
    done.into_iter().map(|(_, mapped)| mapped).collect()
}

/// The ordinary files, but for those in hidden folders and in what an earlier migration wrote.
fn list(folder: &Path) -> (Vec<PathBuf>, Vec<Skipped>) {
    let is_passed_over = |entry: &DirEntry| {
        let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        entry.depth() > 0 && entry.file_type().is_dir() && (is_hidden || entry.path().join(REPORT).exists())
    };
    let (mut files, mut unreadable) = (Vec::new(), Vec::new());
    let walk = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    for entry in walk.filter_entry(|entry| !is_passed_over(entry)) {
        match entry {
            Ok(entry) if entry.file_type().is_file() => files.push(entry.into_path()),
            Ok(_) => {}
            Err(error) => {
                let cause =
                    error.io_error().map_or("it links back to a folder above it".to_owned(), ToString::to_string);
                let path = relative(error.path().unwrap_or(folder), folder);
                unreadable.push(Skipped { path, reason: OpenError::Unreadable(cause).to_string() });
            }
        }
    }
    (files, unreadable)
}

fn relative(path: &Path, folder: &Path) -> String {
    let parts = path.strip_prefix(folder).unwrap_or(path).iter().map(|part| part.to_string_lossy());
    parts.collect::<Vec<_>>().join("/")
}

/// Stops just past the limit, which the importer then names.
fn read(path: &Path) -> Result<Vec<u8>, OpenError> {
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes));
    read.map(|_| bytes).map_err(|error| OpenError::Unreadable(error.to_string()))
}
