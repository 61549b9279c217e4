//! The two documents to compare, from files or from a hub.

use std::ffi::OsStr;
use std::path::Path;

use anyhow::{Result, anyhow, bail, ensure};
use millrace_import::decode;
use millrace_model::testing::{self, PipelineTest, TEST_SUFFIX};
use millrace_model::{Pipeline, connection};
use millrace_protocol::Named;
use millrace_stage::Registry;

use crate::local::{open_error, read_file};
use crate::output::BadUsage;
use crate::remote::names::{Kind, id_of};
use crate::remote::{HubOptions, Snapshot};

pub struct Side {
    pub title: String,
    pub document: Pipeline,
    pub is_on_hub: bool,
}

pub struct Reader<'a> {
    pub registry: &'a Registry,
    /// The one to take from a file that holds several.
    pub pipeline: Option<&'a str>,
}

enum Wanted<'a> {
    File(&'a Path),
    Version { pipeline: &'a str, version: &'a str },
}

impl<'a> Wanted<'a> {
    /// A file's name may hold an `@` too.
    fn of(argument: &'a OsStr) -> Result<Self> {
        let path = Path::new(argument);
        match argument.to_str().and_then(|text| text.rsplit_once('@')) {
            _ if path.exists() => Ok(Self::File(path)),
            Some((pipeline, version)) => Ok(Self::Version { pipeline, version }),
            None => {
                bail!("there is no file {0}; for a pipeline on the hub, write {0}@current or {0}@draft", path.display())
            }
        }
    }
}

impl Reader<'_> {
    pub async fn both(&self, arguments: [&OsStr; 2], hub: &HubOptions) -> Result<[Side; 2]> {
        use Wanted::{File, Version};
        Ok(match arguments.map(Wanted::of) {
            [Err(error), _] | [_, Err(error)] => return Err(error),
            [Ok(File(old)), Ok(File(new))] => [self.file(old, old)?, self.file(new, new)?],
            [Ok(Version { pipeline: one, version: old }), Ok(Version { pipeline: other, version: new })] => {
                [self.version(hub, or(one, other), old).await?, self.version(hub, or(other, one), new).await?]
            }
            [Ok(File(path)), Ok(Version { pipeline, version })] => self.mixed(path, hub, pipeline, version).await?,
            [Ok(Version { pipeline, version }), Ok(File(path))] => {
                let [file, stored] = self.mixed(path, hub, pipeline, version).await?;
                [stored, file]
            }
        })
    }

    /// `name` is what the file is known as, which differs from its path when git hands over a copy.
    pub fn file(&self, path: &Path, name: &Path) -> Result<Side> {
        let bytes = read_file(path)?;
        let document = match name.to_string_lossy().ends_with(TEST_SUFFIX) {
            true => Pipeline { tests: tests(&bytes, name)?, ..Pipeline::new("Tests") },
            false => self.document(&bytes, name)?,
        };
        Ok(Side { title: name.display().to_string(), document, is_on_hub: false })
    }

    fn document(&self, bytes: &[u8], name: &Path) -> Result<Pipeline> {
        if let Some(spec) = decode(bytes).ok().and_then(|text| super::specs::as_document(&text)) {
            return spec.map_err(|error| anyhow!(error.in_file(name)));
        }
        // An import would lay the stages out and drop the references to secrets, and so make or hide differences.
        let as_written = decode(bytes).ok().and_then(|text| Pipeline::from_text(&text).ok());
        if let Some(document) = as_written.filter(|document| document.excess().is_none()) {
            return Ok(document);
        }
        let opened = millrace_import::open(bytes, self.registry).map_err(|error| open_error(name, bytes, error))?;
        let mut documents: Vec<_> = opened.pipelines.into_iter().map(|portable| portable.pipeline).collect();
        if documents.len() > 1 {
            let names = crate::local::names(documents.iter());
            documents.retain(|document| Some(document.name.as_str()) == self.pipeline);
            ensure!(
                documents.len() == 1,
                BadUsage(format!("{} holds {names}; choose one with --pipeline", name.display()))
            );
        }
        Ok(documents.remove(0))
    }

    async fn version(&self, options: &HubOptions, pipeline: &str, wanted: &str) -> Result<Side> {
        ensure!(!pipeline.is_empty(), BadUsage("name the pipeline on one side at least, as in Orders@1".to_owned()));
        let hub = options.client()?;
        let id = id_of(&hub, Kind::Pipeline, pipeline).await?;
        let Snapshot { version, mut document } = Snapshot::fetch(&hub, &id, wanted).await?;
        if !connection::referenced_ids(&document).is_empty() {
            // One that the caller may not see keeps its id.
            let known: Vec<Named> = hub.list(&["connections"]).await.unwrap_or_default();
            connection::replace(&mut document, self.registry.catalog(), |choice| {
                known.iter().find(|known| Some(known.id.as_str()) == choice.id()).map(|known| known.name.clone())
            });
        }
        Ok(Side { title: format!("{} {version}", document.name), document, is_on_hub: true })
    }

    /// A file and then a version, alike in all that they merely keep in different ways.
    async fn mixed(&self, path: &Path, hub: &HubOptions, pipeline: &str, version: &str) -> Result<[Side; 2]> {
        let mut file = self.file(path, path)?;
        let mut stored = self.version(hub, or(pipeline, &file.document.name), version).await?;
        let beside = path.with_extension(TEST_SUFFIX.trim_start_matches('.'));
        if beside.is_file() {
            file.document.tests.extend(tests(&read_file(&beside)?, &beside)?);
        }
        let stages = [&mut file, &mut stored].into_iter().flat_map(|side| &mut side.document.stages);
        stages.filter_map(|stage| stage.fragment.as_mut()).for_each(|used| used.source = None);
        Ok([file, stored])
    }
}

fn tests(bytes: &[u8], name: &Path) -> Result<Vec<PipelineTest>> {
    let text = decode(bytes).map_err(|error| open_error(name, bytes, error))?;
    testing::from_yaml(&text).map_err(|error| anyhow!(error.in_file(name)))
}

fn or<'a>(name: &'a str, other: &'a str) -> &'a str {
    if name.is_empty() { other } else { name }
}
