//! Files that came together, in a folder or a zip. Some hold pipelines, and some only tell more about those.

use std::collections::HashMap;
use std::sync::OnceLock;

use millrace_model::{Portable, connection};
use millrace_stage::Registry;
use serde_json::Value;

use crate::archive::{self, Spent};
use crate::data_folder::{self, LastRun};
use crate::{OpenError, open_one, text};

const CONNECTIONS: &str = "connections_metadata.json";
const EXTENSIONS: [&str; 4] = [".json", ".yaml", ".yml", ".zip"];

type Reader<'a> = Box<dyn Fn(usize) -> Result<Vec<u8>, OpenError> + Sync + 'a>;

pub struct Collection<'a> {
    paths: Vec<String>,
    by_path: HashMap<String, usize>,
    read: Reader<'a>,
    spent: Option<Spent>,
    connection_names: OnceLock<HashMap<String, String>>,
}

/// A pipeline, or a file that should have been one.
#[derive(Debug)]
pub struct Found {
    /// Within the collection. A zip counts as a folder.
    pub path: String,
    pub opened: Result<Portable, OpenError>,
    /// Only a Data Collector's data folder tells of one.
    pub last_run: LastRun,
}

impl Found {
    pub fn new(path: &str, opened: Result<Portable, OpenError>) -> Self {
        Self { path: path.replace(char::is_control, "?"), opened, last_run: LastRun::default() }
    }
}

impl<'a> Collection<'a> {
    /// `paths` have `/` between their parts, and `read` takes an index into them.
    pub fn new(paths: Vec<String>, read: impl Fn(usize) -> Result<Vec<u8>, OpenError> + Sync + 'a) -> Self {
        let by_path = paths.iter().cloned().zip(0..).collect();
        Self { paths, by_path, read: Box::new(read), spent: None, connection_names: OnceLock::new() }
    }

    /// `None` if the file is no zip.
    pub fn of_zip(file: &'a [u8]) -> Option<Result<Self, OpenError>> {
        archive::is_zip(file).then(|| archive::collection(file, None))
    }

    pub(crate) fn zipped(self, spent: Spent) -> Self {
        Self { spent: Some(spent), ..self }
    }

    /// The files that may hold pipelines, in order.
    pub fn candidates(&self) -> Vec<usize> {
        let is_candidate = |path: &str| {
            (may_hold_a_pipeline(path) && !data_folder::is_companion(path, self))
                || data_folder::is_stray_offset(path, self)
        };
        (0..self.paths.len()).filter(|&at| is_candidate(&self.paths[at])).collect()
    }

    /// What one of the [candidates](Self::candidates) holds. Several can be opened at once.
    pub fn open(&self, at: usize, registry: &Registry) -> Vec<Found> {
        let path = &self.paths[at];
        if data_folder::is_stray_offset(path, self) {
            return vec![Found::new(path, Err(OpenError::StrayOffset))];
        }
        let mut found = match (self.read)(at) {
            Ok(file) if archive::is_zip(&file) => self.open_zip(path, &file, registry),
            Ok(file) if data_folder::holds(path) => data_folder::open(path, &file, self, registry),
            read => vec![Found::new(path, read.and_then(|file| open_one(&file, registry, |_| {})))],
        };
        let names = self.connection_names.get_or_init(|| self.read_connection_names());
        for portable in found.iter_mut().flat_map(|found| &mut found.opened).filter(|_| !names.is_empty()) {
            connection::replace(&mut portable.pipeline, registry.catalog(), |choice| names.get(&choice.value).cloned());
        }
        found
    }

    pub(crate) fn open_all(&self, registry: &Registry) -> Vec<Found> {
        self.candidates().into_iter().flat_map(|at| self.open(at, registry)).collect()
    }

    pub(crate) fn has(&self, path: &str) -> bool {
        self.by_path.contains_key(path)
    }

    /// `None` if there is no such file.
    pub(crate) fn json(&self, path: &str) -> Option<Result<Value, OpenError>> {
        let parse = |file: Vec<u8>| {
            serde_json::from_str(&text::decode(&file)?).map_err(|error| OpenError::Json(error.to_string()))
        };
        Some((self.read)(*self.by_path.get(path)?).and_then(parse))
    }

    fn open_zip(&self, path: &str, file: &[u8], registry: &Registry) -> Vec<Found> {
        let within = |found: Found| Found {
            last_run: found.last_run,
            ..Found::new(&format!("{path}/{}", found.path), found.opened)
        };
        match archive::collection(file, self.spent.as_ref()).map(|inner| inner.open_all(registry)) {
            Ok(inside) if inside.is_empty() => vec![Found::new(path, Err(OpenError::NoPipelineInZip(Vec::new())))],
            Ok(inside) => inside.into_iter().map(within).collect(),
            Err(error) => vec![Found::new(path, Err(error))],
        }
    }

    /// Stages have only the ids of Control Hub's connections, which tell a user nothing.
    fn read_connection_names(&self) -> HashMap<String, String> {
        let lists = self.paths.iter().filter(|path| path.ends_with(CONNECTIONS));
        let mut names = HashMap::new();
        for list in lists.filter_map(|path| self.json(path)?.ok()) {
            for (id, connection) in list.as_object().into_iter().flatten() {
                let name = connection["name"].as_str().filter(|name| !name.is_empty());
                names.extend(name.map(|name| (id.clone(), name.to_owned())));
            }
        }
        names
    }
}

fn may_hold_a_pipeline(path: &str) -> bool {
    let path = path.to_lowercase();
    let name = path.rsplit('/').next().unwrap_or_default();
    let is_clutter = path.split('/').any(|part| part == "__macosx") || name.starts_with('.') || name == CONNECTIONS;
    !is_clutter && EXTENSIONS.iter().any(|extension| name.ends_with(extension))
}
