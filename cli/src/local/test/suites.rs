//! Finding tests, and the pipelines that they are for.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use millrace_model::testing::{self, TEST_SUFFIX};
use millrace_model::{Outline, Pipeline};
use millrace_stage::Registry;
use walkdir::{DirEntry, WalkDir};

use crate::local::read_file;

const PIPELINE_SUFFIXES: [&str; 4] = [".yaml", ".yml", ".json", ".zip"];
/// A test in such a file would never be run, and nobody would notice.
const NEAR_MISSES: [&str; 3] = [".test.yml", ".tests.yaml", ".tests.yml"];
const SKIPPED_FOLDERS: [&str; 2] = ["node_modules", "target"];

pub struct Suite {
    pub file: PathBuf,
    /// With its tests.
    pub pipeline: Pipeline,
    /// Where each test starts, if it is in a test file.
    pub lines: Vec<Option<usize>>,
}

/// Each file with its tests, or with why they cannot be run.
type Found = Vec<(PathBuf, Result<Suite, String>)>;

pub struct Suites<'a> {
    registry: &'a Registry,
    found: Found,
}

impl<'a> Suites<'a> {
    /// A path that has no test is a fault, and a file that several lead to is listed once.
    pub fn find(paths: &[PathBuf], registry: &'a Registry) -> Found {
        let mut suites = Self { registry, found: Vec::new() };
        for path in paths {
            let before = suites.found.len();
            if path.is_dir() {
                suites.add_folder(path);
            } else if is_for_tests(path) {
                suites.add_test_file(path);
            } else {
                suites.add_pipeline_file(path);
            }
            if suites.found.len() == before {
                let fault = format!("No test was found here. Those of NAME.yaml go beside it, in NAME{TEST_SUFFIX}.");
                suites.found.push((path.clone(), Err(fault)));
            }
        }
        let mut seen = HashSet::new();
        suites.found.retain(|(file, suite)| {
            let name = suite.as_ref().ok().map(|suite| suite.pipeline.name.clone());
            seen.insert((file.canonicalize().unwrap_or_else(|_| file.clone()), name))
        });
        suites.found
    }

    fn add_folder(&mut self, folder: &Path) {
        let is_skipped = |entry: &DirEntry| {
            let name = entry.file_name().to_string_lossy();
            entry.depth() > 0 && (name.starts_with('.') || SKIPPED_FOLDERS.contains(&&*name))
        };
        for entry in WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(|entry| !is_skipped(entry)) {
            match entry.as_ref().map(DirEntry::path) {
                Ok(path) if is_for_tests(path) => self.add_test_file(path.strip_prefix(".").unwrap_or(path)),
                Ok(_) => {}
                Err(error) => self.found.push((error.path().unwrap_or(folder).to_owned(), Err(error.to_string()))),
            }
        }
    }

    fn add_test_file(&mut self, file: &Path) {
        self.found.push((file.to_owned(), self.read_test_file(file)));
    }

    /// An export holds its tests.
    fn add_pipeline_file(&mut self, file: &Path) {
        let beside = file.with_extension(&TEST_SUFFIX[1..]);
        if beside.is_file() && file.is_file() {
            return self.add_test_file(&beside);
        }
        let suite = |pipeline: Pipeline| Suite { file: file.into(), lines: vec![None; pipeline.tests.len()], pipeline };
        match self.open(file) {
            Ok(all) => {
                let tested = all.into_iter().filter(|pipeline| !pipeline.tests.is_empty());
                self.found.extend(tested.map(|pipeline| (file.to_owned(), Ok(suite(pipeline)))));
            }
            Err(fault) => self.found.push((file.to_owned(), Err(fault))),
        }
    }

    fn read_test_file(&self, file: &Path) -> Result<Suite, String> {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let stem = name.strip_suffix(TEST_SUFFIX).ok_or_else(|| format!("Rename it to end in {TEST_SUFFIX}."))?;
        let bytes = read_file(file).map_err(|error| format!("It cannot be read: {}", error.root_cause()))?;
        let text = millrace_import::decode(&bytes).map_err(|error| format!("It cannot be read: {error}"))?;
        let mut tests = testing::from_yaml(&text).map_err(|error| error.in_file(file))?;
        if tests.is_empty() {
            return Err("It has no test.".to_owned());
        }
        let mut candidates = PIPELINE_SUFFIXES.iter().map(|suffix| file.with_file_name(format!("{stem}{suffix}")));
        let subject =
            candidates.find(|path| path.is_file()).ok_or_else(|| format!("There is no {stem}.yaml beside it."))?;
        let Ok([mut pipeline]) = <[_; 1]>::try_from(self.open(&subject)?) else {
            return Err(format!("{} holds several pipelines, and tests are for one.", subject.display()));
        };
        let outline = Outline::of(&text);
        let lines = (0..tests.len()).map(|at| Some(outline.nearest(&format!("tests[{at}].name")).value.line));
        let lines = pipeline.tests.iter().map(|_| None).chain(lines).collect();
        pipeline.tests.append(&mut tests);
        Ok(Suite { file: file.to_owned(), pipeline, lines })
    }

    fn open(&self, file: &Path) -> Result<Vec<Pipeline>, String> {
        let bytes = read_file(file).map_err(|error| format!("{error:#}"))?;
        let opened = millrace_import::open(&bytes, self.registry);
        let opened = opened.map_err(|error| format!("Cannot open {}: {error}", file.display()))?;
        match opened.refused.first() {
            Some(member) => Err(format!("Cannot open all of {}: {member}", file.display())),
            None => Ok(opened.pipelines.into_iter().map(|portable| portable.pipeline).collect()),
        }
    }
}

fn is_for_tests(path: &Path) -> bool {
    let name = path.to_string_lossy().to_lowercase();
    NEAR_MISSES.iter().chain([&TEST_SUFFIX]).any(|suffix| name.ends_with(suffix))
}
