//! `millrace completions`.

use anyhow::Result;
use clap::{Args, CommandFactory};
use clap_complete::Shell;

use crate::{Cli, Exit, output};

#[derive(Args)]
pub struct Completions {
    shell: Shell,
}

impl Completions {
    pub fn run(self) -> Result<Exit> {
        // The generator panics if it cannot write, as when `head` has had enough.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "millrace", &mut script);
        output::exact(String::from_utf8(script)?)?;
        Ok(Exit::Done)
    }
}
