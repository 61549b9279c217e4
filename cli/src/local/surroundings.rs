//! What an engine would provide for a pipeline, taken from this machine.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use millrace_model::Pipeline;
use millrace_runtime::{Facts, Launch, Runtime};

#[derive(Args)]
pub struct Surroundings {
    /// What `runtime:conf` and `runtime:loadResource` read
    #[arg(long, value_name = "FOLDER", default_value = "resources")]
    resources_dir: PathBuf,
    /// What stands for an engine's external libraries: a folder of files for each stage library, such as `python`
    #[arg(long, value_name = "FOLDER", default_value = "external")]
    external_dir: PathBuf,
    /// The folder of a custom stage library; can be repeated
    #[arg(long = "stage-library", value_name = "FOLDER")]
    stage_libraries: Vec<PathBuf>,
}

impl Surroundings {
    pub fn runtime(&self) -> Result<Runtime> {
        Ok(Runtime::new(crate::built_in::all_stages(&self.stage_libraries)?))
    }

    pub fn launch(&self, pipeline: Pipeline, file: &Path) -> Result<Launch> {
        let base_dir = std::env::current_dir().context("cannot tell the current folder")?;
        let facts = Facts {
            engine_id: "local".to_owned(),
            pipeline_id: file.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
            user: std::env::var("USER").unwrap_or_default(),
            start_time: jiff::Timestamp::now().as_millisecond(),
            resources_dir: Some(base_dir.join(&self.resources_dir)),
            ..Facts::default()
        };
        let external_dir = Some(base_dir.join(&self.external_dir));
        Ok(Launch { external_dir, ..Launch::new(pipeline, facts, base_dir) })
    }
}
