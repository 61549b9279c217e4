//! The options that say what an engine's pipelines can reach.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::Args;
use millrace_runtime::{Credential, Credentials};

#[derive(Args)]
pub struct ReachArgs {
    /// Confine pipelines to this folder, beside `files` in the engine's data folder; can be repeated [default: any]
    #[arg(long = "allow-folder", value_name = "FOLDER")]
    pub allowed: Vec<PathBuf>,
    /// Keep pipelines out of this file or folder; can be repeated. Hubs' and engines' data folders are always closed
    #[arg(long = "deny-path", value_name = "PATH")]
    pub denied: Vec<PathBuf>,
    /// Keep this stage library installed; can be repeated. All but shell, python and groovy start so anyway
    #[arg(long = "install", value_name = "LIBRARY")]
    pub installed: Vec<String>,
    #[command(flatten)]
    pub credentials: CredentialArgs,
}

#[derive(Args)]
pub struct CredentialArgs {
    /// What `credential:get` reads for a name: NAME=env:VARIABLE or NAME=file:PATH; can be repeated
    #[arg(long = "credential", value_name = "NAME=PLACE")]
    listed: Vec<Credential>,
}

impl ReachArgs {
    /// To hand on to an engine.
    pub fn arguments(&self) -> Vec<OsString> {
        let allowed = self.allowed.iter().map(|path| ["--allow-folder".into(), path.into()]);
        let denied = self.denied.iter().map(|path| ["--deny-path".into(), path.into()]);
        let credentials = self.credentials.listed.iter().map(|it| ["--credential".into(), it.to_string().into()]);
        let installed = self.installed.iter().map(|library| ["--install".into(), library.into()]);
        allowed.chain(denied).chain(credentials).chain(installed).flatten().collect()
    }
}

impl CredentialArgs {
    pub fn all(&self) -> Credentials {
        self.listed.iter().cloned().collect()
    }
}
