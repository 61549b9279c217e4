//! A folder as an estate.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail, ensure};
use millrace_model::testing::{PipelineTest, TEST_SUFFIX, TestFile};
use millrace_model::{Pipeline, TextError, read_yaml};
use millrace_protocol::estate::{Estate, EstateEntry, EstateKey, EstateKind, PipelineSpec};
use serde::de::DeserializeOwned;

use super::files::OnHub;
use super::folder::{File, files_in, text_of};
use super::names::{self, HUB_SUFFIX, SUFFIX};

#[derive(Default)]
pub struct Folder {
    pub estate: Estate,
    pub sources: BTreeMap<EstateKey, Source>,
}

pub struct Source {
    pub path: PathBuf,
    pub text: String,
}

impl Source {
    pub fn read(path: &Path) -> Result<Self> {
        Ok(Self { path: path.to_owned(), text: text_of(path)? })
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        read_yaml(&self.text).map_err(|error| anyhow!(error.in_file(&self.path)))
    }

    /// As `path:line:column: message`.
    pub fn fault(&self, place: &str, message: &str) -> String {
        TextError::at(&self.text, place, message).in_file(&self.path)
    }

    /// With the input files that they name taken in, since the hub has none of those.
    pub fn tests(&self) -> Result<Vec<PipelineTest>> {
        let TestFile { mut tests } = self.parse()?;
        for (at, test) in tests.iter_mut().enumerate() {
            let inlined = millrace_runtime::inline_test_file(test, self.path.parent().unwrap_or(&self.path));
            inlined.map_err(|cause| anyhow!(self.fault(&format!("tests[{at}].input.file"), &cause)))?;
        }
        Ok(tests)
    }

    fn pipeline(&self) -> Result<Pipeline> {
        Pipeline::from_text(&self.text).map_err(|error| anyhow!(error.placed_in(&self.text).in_file(&self.path)))
    }
}

impl Folder {
    /// The error tells of every file that is at fault.
    pub fn read(root: &Path) -> Result<Self> {
        ensure!(root.is_dir(), "{} is not a folder", root.display());
        let mut folder = Self::default();
        let faults = files_in(root)?.into_iter().filter_map(|file| folder.add(root, &file).err());
        match faults.map(|fault| format!("{fault:#}")).collect::<Vec<_>>().as_slice() {
            [] => {}
            [only] => bail!("{only}"),
            many => bail!("{} files cannot be used\n{}", many.len(), many.join("\n")),
        }
        let expected = EstateKind::ALL.map(names::folder_of).join(", ");
        ensure!(!folder.sources.is_empty(), "{} has no {SUFFIX} file in any of the folders {expected}", root.display());
        Ok(folder)
    }

    /// Keeps the things whose files are at or under one of these paths, which start here or at `root`.
    pub fn narrow(&mut self, root: &Path, paths: &[PathBuf]) -> Result<()> {
        let is_under = |source: &Source, path: &PathBuf| {
            let Ok(file) = std::path::absolute(&source.path) else { return false };
            [path, &root.join(path)].into_iter().flat_map(std::path::absolute).any(|start| file.starts_with(start))
        };
        if let Some(vain) = paths.iter().find(|path| !self.sources.values().any(|source| is_under(source, path))) {
            bail!("--only {} is none of the folder's files, and holds none", vain.display());
        }
        self.sources.retain(|_, source| paths.iter().any(|path| is_under(source, path)));
        let (Estate { pipelines, jobs, templates, schedules, .. }, kept) = (&mut self.estate, &self.sources);
        pipelines.retain(|entry| kept.contains_key(&entry.key()));
        jobs.retain(|entry| kept.contains_key(&entry.key(EstateKind::Job)));
        templates.retain(|entry| kept.contains_key(&entry.key(EstateKind::Template)));
        schedules.retain(|entry| kept.contains_key(&entry.key()));
        Ok(())
    }

    fn add(&mut self, root: &Path, file: &File) -> Result<()> {
        let ((stem, suffix), path) = (names::split(&file.name), file.path.display());
        let beside = |suffix: &str| Some(root.join(format!("{stem}{suffix}"))).filter(|path| path.exists());
        let is_pipeline = matches!(file.kind, Some(EstateKind::Pipeline | EstateKind::Fragment));
        match suffix {
            SUFFIX => {}
            "" => bail!("{path}: its name must end in {SUFFIX}"),
            _ if is_pipeline && beside(SUFFIX).is_some() => return Ok(()),
            _ => bail!("{path}: a {suffix} file goes with a pipeline's {SUFFIX} file of its name, and has none"),
        }
        let (source, namesake, estate) = (Source::read(&file.path)?, names::namesake(stem), &mut self.estate);
        let key = match file.kind {
            None => {
                let name = stem.rsplit(['.', '/']).next().unwrap_or(stem).to_owned();
                let is_first = estate.versions.insert(name.clone(), source.pipeline()?).is_none();
                ensure!(is_first, "{path}: another file has the version `{name}` too");
                return Ok(());
            }
            Some(EstateKind::Pipeline | EstateKind::Fragment) => {
                let spec = pipeline(&source, beside(TEST_SUFFIX), beside(HUB_SUFFIX))?;
                estate.pipelines.push_mut(EstateEntry::new(spec, namesake)).key()
            }
            Some(kind @ EstateKind::Job) => estate.jobs.push_mut(EstateEntry::new(source.parse()?, namesake)).key(kind),
            Some(kind @ EstateKind::Template) => {
                estate.templates.push_mut(EstateEntry::new(source.parse()?, namesake)).key(kind)
            }
            Some(EstateKind::Schedule) => estate.schedules.push_mut(EstateEntry::new(source.parse()?, namesake)).key(),
        };
        if let Some(first) = self.sources.get(&key) {
            let message = format!("{} has the {key} too; give one of them another name", first.path.display());
            bail!(source.fault("name", &message));
        }
        self.sources.insert(key, source);
        Ok(())
    }
}

fn pipeline(source: &Source, tests: Option<PathBuf>, on_hub: Option<PathBuf>) -> Result<PipelineSpec> {
    let mut document = source.pipeline()?;
    if let Some(path) = tests {
        ensure!(document.tests.is_empty(), source.fault("tests", &format!("move these to {}", path.display())));
        document.tests = Source::read(&path)?.tests()?;
    }
    let OnHub { labels, draft } = on_hub.map(|path| Source::read(&path)?.parse()).transpose()?.unwrap_or_default();
    Ok(PipelineSpec { document, labels, draft })
}
