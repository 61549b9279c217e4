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
use super::vault::digest;
use crate::api::Refusal;
use crate::{lock, trust};

const SUFFIX: &str = ".yaml";
/// Files with these are likely meant as pipelines, so they are listed with what to do.
const NEAR_MISSES: [&str; 2] = [".yml", ".json"];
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
        let stems = names.filter(|name| !name.starts_with('.') && !name.ends_with(TEST_SUFFIX)).filter_map(|name| {
            let is_near_miss = NEAR_MISSES.iter().any(|suffix| name.ends_with(suffix));
            name.strip_suffix(SUFFIX).map(str::to_owned).or(is_near_miss.then_some(name))
        });
        Ok(stems.map(|stem| (id_of(&stem), self.files(&stem).iter().filter_map(|path| written(path)).max())).collect())
    }

    pub fn read(&self, id: &str) -> Result<Filed, Refusal> {
        let stem = stem_of(id).ok_or_else(|| Refusal::not_found("pipeline"))?;
        let [logic, tests] = self.files(&stem);
        let updated_at = written(&logic).max(written(&tests)).or_else(|| written(&self.path.join(&stem)));
        let updated_at =
            updated_at.and_then(|at| at.duration_since(UNIX_EPOCH).ok()).map_or(0, |at| at.as_millis() as i64);
        let faulty = |fault| Ok(Filed { revision: 0, updated_at, document: Err(fault) });
        let (text, tests_text) = match (text_of(&logic), text_of(&tests)) {
            (Ok(Some(text)), Ok(tests_text)) => (text, tests_text),
            (Ok(None), _) if NEAR_MISSES.iter().any(|end| stem.ends_with(end)) && self.path.join(&stem).is_file() => {
                return faulty(format!("Only files that end in {SUFFIX} are pipelines. Rename {stem}, or import it."));
            }
            (Ok(None), _) => return Err(Refusal::not_found("pipeline")),
            (Err(error), _) | (_, Err(error)) => return faulty(error.to_string()),
        };
        let sum = digest([text.as_str(), tests_text.as_deref().unwrap_or_default()].join("\0"));
        let revision = i64::from_str_radix(&sum[..12], 16).unwrap_or_default();
        let known = lock(&self.known).get(id).filter(|known| known.revision == revision).cloned();
        let document = known.map_or_else(|| parse(&stem, &text, tests_text.as_deref()), |known| known.document);
        let filed = Filed { revision, updated_at, document };
        lock(&self.known).insert(id.to_owned(), filed.clone());
        Ok(filed)
    }

    /// The document with the input files of its tests inside, so that they run wherever it goes.
    pub(super) fn packed(&self, mut document: Pipeline) -> Result<Pipeline, Refusal> {
        let inlined = document.tests.iter_mut().try_for_each(|test| inline_test_file(test, &self.path));
        inlined.map(|()| document).map_err(Refusal::conflict)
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
        let before = self.read(id).ok().and_then(|filed| filed.document.ok());
        let without_tests = |document: &Pipeline| Pipeline { tests: Vec::new(), ..document.clone() }.to_yaml();
        let text = without_tests(document);
        if before.as_ref().is_none_or(|before| without_tests(before) != text) {
            disk::write_shared(&logic, text.as_bytes())?;
        }
        match before {
            Some(before) if before.tests == document.tests => Ok(()),
            _ if document.tests.is_empty() => Ok(disk::remove(&tests)?),
            _ => Ok(disk::write_shared(&tests, testing::to_yaml(&document.tests).as_bytes())?),
        }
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
        let near_miss = |stem: &str| NEAR_MISSES.iter().any(|end| stem.ends_with(end)).then(|| self.path.join(stem));
        let all = move |stem: String| self.files(&stem).into_iter().chain(near_miss(&stem));
        stem_of(id).into_iter().flat_map(all).filter(|path| path.is_file())
    }

    fn files(&self, stem: &str) -> [PathBuf; 2] {
        [SUFFIX, TEST_SUFFIX].map(|suffix| self.path.join(format!("{stem}{suffix}")))
    }
}

fn parse(stem: &str, text: &str, tests: Option<&str>) -> Result<Arc<Pipeline>, String> {
    let mut document = Pipeline::from_text(text).map_err(|error| error.in_file(format!("{stem}{SUFFIX}")))?;
    if let Some(tests) = tests {
        document.tests = testing::from_yaml(tests).map_err(|error| error.in_file(format!("{stem}{TEST_SUFFIX}")))?;
    }
    match document.excess() {
        _ if document.kind == PipelineKind::Fragment => Err("It is a fragment, which only a hub keeps.".to_owned()),
        Some(excess) => Err(excess),
        None => Ok(Arc::new(document)),
    }
}

fn text_of(path: &Path) -> io::Result<Option<String>> {
    let refused = |reason: String| disk::naming(path, &io::Error::other(reason));
    if fs::metadata(path).is_ok_and(|file| file.len() > MAX_DOCUMENT_BYTES as u64) {
        return Err(refused(format!("it is larger than {} MiB", MAX_DOCUMENT_BYTES >> 20)));
    }
    let decode = |bytes: Vec<u8>| millrace_import::decode(&bytes).map(String::from);
    disk::read(path)?.map(decode).transpose().map_err(|error| refused(error.to_string()))
}

/// A file's name as one plain step of a URL. Any other byte is written as `~` and two digits.
fn id_of(stem: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_');
    stem.bytes()
        .map(|byte| if is_plain(byte) { char::from(byte).to_string() } else { format!("~{byte:02X}") })
        .collect()
}

/// None unless the id is that of a file which the folder could list.
fn stem_of(id: &str) -> Option<String> {
    let mut parts = id.split('~');
    let mut bytes = Vec::from(parts.next()?);
    for part in parts {
        bytes.push(u8::from_str_radix(part.get(..2)?, 16).ok()?);
        bytes.extend(part.get(2..)?.bytes());
    }
    let is_listed = |stem: &str| !stem.starts_with('.') && !format!("{stem}{SUFFIX}").ends_with(TEST_SUFFIX);
    let is_name = |stem: &str| !stem.is_empty() && !stem.contains(['/', '\\', '\0']);
    String::from_utf8(bytes).ok().filter(|stem| is_name(stem) && is_listed(stem) && id_of(stem) == id)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_names_one_file_of_the_folder_and_nothing_else() {
        for stem in ["orders", "Orders 2.1", "größe", "a~41"] {
            assert_eq!(stem_of(&id_of(stem)).as_deref(), Some(stem));
        }
        for id in ["", "..", "~2E~2E~2Faccount", "a~2Fb", "a~5Cb", "~61", "a~2", "a~2Etest", "a b", "~job-1"] {
            assert_eq!(stem_of(id), None, "{id}");
        }
    }
}
