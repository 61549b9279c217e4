//! The commands that work on a file, with no hub.

mod check;
mod preview;
mod progress;
mod run;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use millrace_model::Pipeline;
use millrace_protocol::MAX_DOCUMENT_BYTES;
use millrace_runtime::{Facts, Launch, Runtime};

pub use check::Check;
pub use preview::Preview;
pub use run::Run;

use crate::output::{self, BadUsage};
use crate::parameters::ParameterArgs;
use crate::serve::CredentialArgs;

#[derive(Args)]
struct PipelineFile {
    /// A Millrace pipeline (YAML or JSON) or a StreamSets export (JSON or zip)
    file: PathBuf,
    /// Which pipeline, if the file holds several
    #[arg(long, value_name = "NAME")]
    pipeline: Option<String>,
    #[command(flatten)]
    parameters: ParameterArgs,
    /// What `runtime:conf` and `runtime:loadResource` read
    #[arg(long, value_name = "FOLDER", default_value = "resources")]
    resources_dir: PathBuf,
    /// What stands for an engine's external libraries: a folder of files for each stage library, such as `python`
    #[arg(long, value_name = "FOLDER", default_value = "external")]
    external_dir: PathBuf,
    /// The folder of a custom stage library; can be repeated
    #[arg(long = "stage-library", value_name = "FOLDER")]
    stage_libraries: Vec<PathBuf>,
    #[command(flatten)]
    credentials: CredentialArgs,
}

impl PipelineFile {
    fn runtime(&self) -> Result<Runtime> {
        Ok(Runtime::new(crate::built_in::all_stages(&self.stage_libraries)?))
    }

    /// The chosen pipelines, and the archive's members that could not be read.
    fn open(&self, runtime: &Runtime) -> Result<(Vec<Launch>, Vec<String>)> {
        let opened = millrace_import::open(&read_file(&self.file)?, runtime.registry());
        let opened = opened.map_err(|error| anyhow::anyhow!("cannot open {}: {error}", self.file.display()))?;
        for member in &opened.refused {
            output::note(format_args!("warning: skipped {member}"));
        }
        let mut pipelines: Vec<_> = opened.pipelines.into_iter().map(|portable| portable.pipeline).collect();
        let names = names(pipelines.iter());
        pipelines.retain(|pipeline| self.pipeline.as_ref().is_none_or(|name| *name == pipeline.name));
        ensure!(!pipelines.is_empty(), BadUsage(format!("the file has no pipeline of that name; it holds {names}")));
        let launches = pipelines.into_iter().map(|pipeline| self.launch(pipeline)).collect::<Result<_>>()?;
        Ok((launches, opened.refused))
    }

    fn open_one(&self, runtime: &Runtime) -> Result<Launch> {
        let (mut launches, _) = self.open(runtime)?;
        let names = names(launches.iter().map(|launch| &launch.pipeline));
        ensure!(launches.len() == 1, BadUsage(format!("the file holds {names}; choose one with --pipeline")));
        Ok(launches.remove(0))
    }

    fn launch(&self, mut pipeline: Pipeline) -> Result<Launch> {
        pipeline.set_parameters(&self.parameters.values()).map_err(|error| BadUsage(error.to_string()))?;
        let base_dir = std::env::current_dir().context("cannot tell the current folder")?;
        let facts = Facts {
            engine_id: "local".to_owned(),
            pipeline_id: self.file.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
            user: std::env::var("USER").unwrap_or_default(),
            start_time: jiff::Timestamp::now().as_millisecond(),
            resources_dir: Some(base_dir.join(&self.resources_dir)),
            ..Facts::default()
        };
        let external_dir = Some(base_dir.join(&self.external_dir));
        Ok(Launch { credentials: self.credentials.all(), external_dir, ..Launch::new(pipeline, facts, base_dir) })
    }
}

fn names<'a>(pipelines: impl Iterator<Item = &'a Pipeline>) -> String {
    pipelines.map(|pipeline| format!("“{}”", pipeline.name)).collect::<Vec<_>>().join(", ")
}

/// Reads a file that should hold pipelines, and refuses one that is far too large for that.
pub fn read_file(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(MAX_DOCUMENT_BYTES as u64 + 1).read_to_end(&mut bytes));
    read.with_context(|| format!("cannot read {}; give the path of a pipeline file or an export", path.display()))?;
    let limit = MAX_DOCUMENT_BYTES >> 20;
    ensure!(bytes.len() <= MAX_DOCUMENT_BYTES, "{} is over {limit} MiB, too large for a pipeline file", path.display());
    Ok(bytes)
}
