//! The folder of local pipelines: `NAME.yaml`, and its tests in `NAME.test.yaml`. People and git write there too, so the
//! files are the only truth.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{SystemTime, UNIX_EPOCH};
use std::{fs, io};

use millrace_model::testing::{self, TEST_SUFFIX};
use millrace_model::{Pipeline, PipelineKind};
use millrace_protocol::MAX_DOCUMENT_BYTES;
use millrace_runtime::inline_test_file;

use super::disk::{self, written};
use super::ids::{SUFFIX, id_of, stem_of};
use super::vault::digest;
use crate::api::Refusal;
use crate::{lock, trust};

const MAX_STEM_CHARS: usize = 40;

pub struct Folder {
    pub path: PathBuf,
    trash: PathBuf,
    /// By id, so that a list parses only what has changed.
    known: Mutex<HashMap<String, Filed>>,
}

#[derive(Clone)]
pub struct Filed {
    /// The start of a digest of its files.
    pub revision: i64,
    pub updated_at: i64,
    /// Or why it cannot be read.
    pub document: Result<Arc<Pipeline>, String>,
    /// Why its tests cannot be read. The document then has none.
    pub tests_fault: Option<String>,
    /// Some of its tests stand in the pipeline's own file.
    has_inner_tests: bool,
}

impl Folder {
    pub(super) fn open(path: &Path, trash: PathBuf) -> io::Result<Self> {
        fs::create_dir_all(path).map_err(|error| disk::naming(path, &error))?;
        Ok(Self { path: std::path::absolute(path)?, trash, known: Mutex::default() })
    }

    /// By id, when its files were last written.
    pub fn survey(&self) -> io::Result<BTreeMap<String, Option<SystemTime>>> {
        let entries = fs::read_dir(&self.path).map_err(|error| disk::naming(&self.path, &error))?;
        let names = entries.flatten().filter_map(|entry| entry.file_name().into_string().ok());
        let stems = names
            .filter(|name| !name.starts_with('.') && !name.ends_with(TEST_SUFFIX))
            .filter_map(|name| name.strip_suffix(SUFFIX).map(str::to_owned).or(is_near_miss(&name).then_some(name)));
        Ok(stems.map(|stem| (id_of(&stem), self.files(&stem).iter().filter_map(|path| written(path)).max())).collect())
    }

    pub fn read(&self, id: &str) -> Result<Filed, Refusal> {
        let stem = stem_of(id).ok_or_else(|| Refusal::not_found("pipeline"))?;
        let [logic, tests] = self.files(&stem);
        let updated_at = written(&logic).max(written(&tests)).or_else(|| written(&self.path.join(&stem)));
        let updated_at =
            updated_at.and_then(|at| at.duration_since(UNIX_EPOCH).ok()).map_or(0, |at| at.as_millis() as i64);
        let faulty = |fault| {
            Ok(Filed { revision: 0, updated_at, document: Err(fault), tests_fault: None, has_inner_tests: false })
        };
        let text = match text_of(&logic) {
            Ok(Some(text)) => text,
            Ok(None) if is_near_miss(&stem) && self.path.join(&stem).is_file() => {
                return faulty(format!("Only files that end in {SUFFIX} are pipelines. Rename {stem}, or import it."));
            }
            Ok(None) => return Err(Refusal::not_found("pipeline")),
            Err(fault) => return faulty(fault),
        };
        let tests_text = text_of(&tests);
        let revision = i64::from_str_radix(&digest(format!("{text}{tests_text:?}"))[..12], 16).unwrap_or_default();
        let known = lock(&self.known).get(id).filter(|known| known.revision == revision).cloned();
        let filed = Filed { revision, updated_at, ..known.unwrap_or_else(|| parse(&stem, &text, tests_text)) };
        lock(&self.known).insert(id.to_owned(), filed.clone());
        Ok(filed)
    }

    /// The document as it is published: with its tests' input files inside, and every stage placed.
    pub(super) fn packed(&self, filed: &Filed) -> Result<Pipeline, Refusal> {
        let mut document = Arc::unwrap_or_clone(filed.readable()?);
        filed.tests_fault.clone().map_or(Ok(()), Err).map_err(Refusal::conflict)?;
        document.tests.iter_mut().try_for_each(|test| inline_test_file(test, &self.path)).map_err(Refusal::conflict)?;
        if document.stages.iter().any(|stage| !document.layout.contains_key(&stage.id)) {
            document.arrange_if_needed();
        }
        Ok(document)
    }

    /// What to call one that cannot be read.
    pub(super) fn name_of(id: &str) -> String {
        stem_of(id).unwrap_or_default()
    }

    /// An id that no file has and that `is_free` accepts, for a pipeline of this name.
    pub(super) fn free_id(&self, name: &str, is_free: impl Fn(&str) -> bool) -> io::Result<String> {
        let lower = name.to_lowercase();
        let words: Vec<_> = lower.split(|letter: char| !letter.is_alphanumeric()).filter(|it| !it.is_empty()).collect();
        let stem: String = words.join("-").chars().take(MAX_STEM_CHARS).collect();
        let stem = if stem.is_empty() { "pipeline" } else { stem.trim_end_matches('-') };
        // Some file systems ignore case, and these are routes.
        let taken: Vec<_> = self.survey()?.into_keys().chain(["import", "export"].map(str::to_owned)).collect();
        let mut ids =
            (1..).map(|number| id_of(&if number == 1 { stem.to_owned() } else { format!("{stem}-{number}") }));
        Ok(ids.find(|id| is_free(id) && !taken.iter().any(|other| other.eq_ignore_ascii_case(id))).unwrap_or_default())
    }

    /// A file is left alone, with its comments, unless what it says changes.
    pub(super) fn write(&self, id: &str, document: &Pipeline) -> Result<(), Refusal> {
        let [logic, tests] = self.files(&stem_of(id).ok_or_else(|| Refusal::not_found("pipeline"))?);
        // Inner tests move to the file of tests, so both files change.
        let comparable = |it: Filed| (it.document.ok().filter(|_| !it.has_inner_tests), it.tests_fault);
        let (before, tests_fault) = self.read(id).map_or((None, None), comparable);
        if let Some(fault) = tests_fault.as_ref().filter(|_| !document.tests.is_empty()) {
            return Err(Refusal::conflict(format!("Mend the file of its tests first. {fault}")));
        }
        // The tests go first, so that inner ones are in one file or the other if the second write fails.
        match &before {
            Some(before) if before.tests == document.tests => {}
            _ if document.tests.is_empty() && tests_fault.is_some() => {}
            _ if document.tests.is_empty() => disk::remove(&tests)?,
            _ => disk::write_shared(&tests, testing::to_yaml(&document.tests).as_bytes())?,
        }
        let without_tests = |document: &Pipeline| Pipeline { tests: Vec::new(), ..document.clone() }.to_yaml();
        let text = without_tests(document);
        if before.as_ref().is_none_or(|before| without_tests(before) != text) {
            disk::write_shared(&logic, text.as_bytes())?;
        }
        Ok(())
    }

    /// Puts a [packed](Self::packed) document in the place of whatever the files hold.
    pub(super) fn restore(&self, id: &str, mut document: Pipeline) -> Result<(), Refusal> {
        let filed = self.read(id)?;
        match (self.packed(&filed), &filed.document) {
            // Tests that say the same go on naming their input files.
            (Ok(packed), Ok(own)) if packed.tests == document.tests => document.tests.clone_from(&own.tests),
            _ => stem_of(id).map_or(Ok(()), |stem| disk::remove(&self.files(&stem)[1]))?,
        }
        self.write(id, &document)
    }

    /// Copies its files to the trash, before they are replaced or removed.
    pub(super) fn set_aside(&self, id: &str) -> io::Result<()> {
        let now = trust::now();
        self.existing(id).try_for_each(|path| {
            let name = format!("{now}-{}", path.file_name().unwrap_or_default().display());
            disk::write_private(&self.trash.join(name), &disk::read(&path)?.unwrap_or_default())
        })
    }

    pub(super) fn remove(&self, id: &str) -> io::Result<()> {
        self.set_aside(id)?;
        lock(&self.known).remove(id);
        self.existing(id).try_for_each(|path| disk::remove(&path))
    }

    fn existing(&self, id: &str) -> impl Iterator<Item = PathBuf> {
        let near_miss = |stem: &str| is_near_miss(stem).then(|| self.path.join(stem));
        let all = move |stem: String| self.files(&stem).into_iter().chain(near_miss(&stem));
        stem_of(id).into_iter().flat_map(all).filter(|path| path.is_file())
    }

    fn files(&self, stem: &str) -> [PathBuf; 2] {
        [SUFFIX, TEST_SUFFIX].map(|suffix| self.path.join(format!("{stem}{suffix}")))
    }
}

fn parse(stem: &str, text: &str, tests: Result<Option<String>, String>) -> Filed {
    let read = |text: String| testing::from_yaml(&text).map_err(|error| error.in_file(format!("{stem}{TEST_SUFFIX}")));
    let tests = tests.and_then(|text| text.map_or(Ok(Vec::new()), read));
    let written = Pipeline::from_text(text);
    let has_inner_tests = written.as_ref().is_ok_and(|document| !document.tests.is_empty());
    let document = match written {
        Err(error) => Err(error.in_file(format!("{stem}{SUFFIX}"))),
        Ok(document) if document.kind == PipelineKind::Fragment => {
            Err("It is a fragment, which only a hub keeps.".into())
        }
        Ok(mut document) => {
            document.tests.extend(tests.iter().flatten().cloned());
            document.excess().map_or(Ok(Arc::new(document)), Err)
        }
    };
    Filed { revision: 0, updated_at: 0, document, tests_fault: tests.err(), has_inner_tests }
}

fn text_of(path: &Path) -> Result<Option<String>, String> {
    let name = path.file_name().unwrap_or_default().display();
    if fs::metadata(path).is_ok_and(|file| file.len() > MAX_DOCUMENT_BYTES as u64) {
        return Err(format!("{name}: it is larger than {} MiB", MAX_DOCUMENT_BYTES >> 20));
    }
    let decode = |bytes: Vec<u8>| millrace_import::decode(&bytes).map(String::from);
    disk::read(path)
        .map_err(|error| error.to_string())?
        .map(decode)
        .transpose()
        .map_err(|error| format!("{name}: {error}"))
}

/// Whether a file of this name is likely meant as a pipeline, and so is listed with what to do.
fn is_near_miss(name: &str) -> bool {
    !name.ends_with(SUFFIX) && [SUFFIX, ".yml", ".json"].iter().any(|end| name.to_lowercase().ends_with(end))
}
