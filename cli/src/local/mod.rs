//! The commands that work on a file, with no hub.

mod check;
mod places;
mod preview;
mod progress;
mod run;
mod surroundings;
mod test;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use millrace_model::{Pipeline, Verdict};
use millrace_protocol::MAX_DOCUMENT_BYTES;
use millrace_runtime::{Launch, Runtime};

pub use check::Check;
pub use places::{open_error, place_of};
pub use preview::Preview;
pub use run::Run;
pub use surroundings::Surroundings;
pub use test::Test;

use self::places::Placed;
use crate::output::{self, BadUsage, InvalidPipeline};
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
    #[command(flatten)]
    surroundings: Surroundings,
    #[command(flatten)]
    credentials: CredentialArgs,
    /// The connections that the pipeline names, as `connection save` takes them; can be repeated
    #[arg(long, value_name = "FILE")]
    connections: Vec<PathBuf>,
}

impl PipelineFile {
    fn runtime(&self) -> Result<Runtime> {
        self.surroundings.runtime()
    }

    /// The chosen pipelines, and the archive's members that could not be read.
    fn open(&self, runtime: &Runtime) -> Result<(Vec<Launch>, Vec<String>)> {
        let bytes = read_file(&self.file)?;
        let opened = millrace_import::open(&bytes, runtime.registry());
        let opened = opened.map_err(|error| open_error(&self.file, &bytes, error))?;
        for member in &opened.refused {
            output::note(format_args!("warning: skipped {member}"));
        }
        let mut pipelines: Vec<_> = opened.pipelines.into_iter().map(|portable| portable.pipeline).collect();
        let names = names(pipelines.iter());
        pipelines.retain(|pipeline| self.pipeline.as_ref().is_none_or(|name| *name == pipeline.name));
        ensure!(!pipelines.is_empty(), BadUsage(format!("the file has no pipeline of that name; it holds {names}")));
        crate::connections_file::fill(&mut pipelines, &self.connections, runtime.registry().catalog())?;
        let launches = pipelines.into_iter().map(|pipeline| self.launch(pipeline)).collect::<Result<_>>()?;
        Ok((launches, opened.refused))
    }

    fn open_one(&self, runtime: &Runtime) -> Result<Launch> {
        let (mut launches, _) = self.open(runtime)?;
        let names = names(launches.iter().map(|launch| &launch.pipeline));
        ensure!(launches.len() == 1, BadUsage(format!("the file holds {names}; choose one with --pipeline")));
        Ok(launches.remove(0))
    }

    fn placed<'a>(&'a self, verdict: &'a Verdict) -> Placed<'a> {
        Placed::new(&self.file, verdict)
    }

    fn refusal(&self, message: String, verdict: &Verdict) -> anyhow::Error {
        InvalidPipeline { message: message + &self.placed(verdict).findings(), verdict: Verdict::default() }.into()
    }

    fn launch(&self, mut pipeline: Pipeline) -> Result<Launch> {
        pipeline.set_parameters(&self.parameters.values()).map_err(|error| BadUsage(error.to_string()))?;
        Ok(Launch { credentials: self.credentials.all(), ..self.surroundings.launch(pipeline, &self.file)? })
    }
}

pub fn names<'a>(pipelines: impl Iterator<Item = &'a Pipeline>) -> String {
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
