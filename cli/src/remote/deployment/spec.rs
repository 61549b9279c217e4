//! The options that say what a deployment's engines are.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use millrace_protocol::EngineSpec;

use crate::serve::TypeArg;

#[derive(Args)]
pub struct SpecArgs {
    /// A container image that has `millrace` on its PATH
    #[arg(long)]
    image: Option<String>,
    /// The type of pipeline that its engines run
    #[arg(long = "type", value_name = "TYPE", value_enum)]
    engine_type: Option<TypeArg>,
    /// A label that jobs can ask for; can be repeated, and '' stands for none
    #[arg(long = "label", value_name = "LABEL")]
    labels: Option<Vec<String>>,
    /// Have only this built-in stage library; can be repeated, and '' stands for the usual ones
    #[arg(long = "library", value_name = "LIBRARY")]
    libraries: Option<Vec<String>>,
    /// Thousandths of a core for each engine; 0 is no limit
    #[arg(long, value_name = "N")]
    cpu_millis: Option<u32>,
    /// Memory for each engine; 0 is no limit
    #[arg(long, value_name = "N")]
    memory_mib: Option<u32>,
    /// A YAML file with a part of a Pod template, to merge into the agent's
    #[arg(long = "override", value_name = "FILE")]
    pod_override: Option<PathBuf>,
}

impl SpecArgs {
    /// What is not given is taken from `base`.
    pub fn over(self, base: EngineSpec) -> Result<EngineSpec> {
        let names = |given: Vec<String>| given.into_iter().filter(|name| !name.is_empty()).collect();
        let limit = |given: Option<u32>, base: Option<u32>| given.or(base).filter(|limit| *limit > 0);
        let read = |path| std::fs::read_to_string(path).with_context(|| format!("cannot read {path:?}"));
        Ok(EngineSpec {
            engine_type: self.engine_type.map_or(base.engine_type, Into::into),
            image: self.image.unwrap_or(base.image),
            labels: self.labels.map_or(base.labels, names),
            libraries: self.libraries.map_or(base.libraries, names),
            cpu_millis: limit(self.cpu_millis, base.cpu_millis),
            memory_mib: limit(self.memory_mib, base.memory_mib),
            pod_override: self.pod_override.as_ref().map_or(Ok(base.pod_override), read)?,
        })
    }
}
