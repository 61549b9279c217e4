//! `millrace diff`.

mod git;
mod secrecy;
mod show;
mod sides;
mod specs;

use std::ffi::OsString;

use anyhow::Result;
use clap::Args;

use self::sides::Reader;
use crate::remote::HubOptions;
use crate::{Exit, built_in, output};

#[derive(Args)]
#[command(after_help = "\
Examples:
  millrace diff old.yaml new.yaml
  millrace diff Orders@1 @draft
  millrace diff @production orders.yaml")]
pub struct Diff {
    /// A file, or PIPELINE@VERSION on a hub. VERSION is a number, a tag, `current` or `draft`. Without PIPELINE, it
    /// is the other side's
    #[arg(required_unless_present = "git")]
    old: Option<OsString>,
    /// Likewise
    #[arg(required_unless_present = "git")]
    new: Option<OsString>,
    /// Which pipeline, if a file holds several
    #[arg(long, value_name = "NAME")]
    pipeline: Option<String>,
    /// Exit with 1 if there are changes, and with 2 on a failure. Moves on the canvas do not count
    #[arg(long)]
    exit_code: bool,
    /// Act as git's external diff: `git config diff.millrace.command 'millrace diff --git'`
    #[arg(long, num_args = 1..=9, allow_hyphen_values = true, value_name = "FROM GIT", conflicts_with_all = ["old", "pipeline", "exit_code", "json"])]
    git: Vec<OsString>,
    #[command(flatten)]
    hub: HubOptions,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

impl Diff {
    pub async fn run(self) -> Result<Exit> {
        match self.compare().await {
            Ok(changes) => Ok(if self.exit_code && changes > 0 { Exit::Failed } else { Exit::Done }),
            Err(error) if self.exit_code => {
                output::report(&error);
                Ok(Exit::BadUsage)
            }
            Err(error) => Err(error),
        }
    }

    /// Gives the number of changes.
    async fn compare(&self) -> Result<usize> {
        let registry = built_in::all_stages(&[])?;
        let reader = Reader { registry: &registry, pipeline: self.pipeline.as_deref() };
        let (Some(old), Some(new)) = (&self.old, &self.new) else {
            return git::compare(&self.git, &reader).map(|()| 0);
        };
        let sides = reader.both([old, new], &self.hub).await?;
        let diff = secrecy::between(&sides, registry.catalog())?;
        let titles = sides.each_ref().map(|side| side.title.as_str());
        output::either(self.json, &show::as_json(titles, &diff), show::as_text(titles, &diff))?;
        Ok(diff.change_count())
    }
}
