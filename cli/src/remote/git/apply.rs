//! `millrace apply`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use clap::Args;
use millrace_protocol::estate::{ApplyEstate, EstateAction, EstatePlan, EstateWish};
use reqwest::Method;
use serde::Serialize;
use serde_json::json;

use super::folder::misnamed;
use super::reading::Folder;
use super::{compiling, show, values};
use crate::Exit;
use crate::output::{self, BadUsage};
use crate::remote::HubOptions;
use crate::remote::client::{Client, LONG_TIMEOUT};

#[derive(Args)]
pub struct Apply {
    /// A folder that `millrace pull` wrote, or one like it
    folder: PathBuf,
    /// This environment's parameters, labels, connections and secrets
    #[arg(long, value_name = "FILE")]
    values: Option<PathBuf>,
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
    /// Show the plan, and change nothing
    #[arg(long, conflicts_with = "yes")]
    dry_run: bool,
    /// Do not ask, but apply only the plan that a dry run gave this fingerprint
    #[arg(long, value_name = "FINGERPRINT", conflicts_with = "dry_run")]
    expect: Option<String>,
    /// Also delete what the folder neither holds nor uses
    #[arg(long)]
    prune: bool,
    /// Apply only this file of the folder, or this subfolder; may be repeated
    #[arg(long, value_name = "PATH", conflicts_with = "prune")]
    only: Vec<PathBuf>,
    /// Move the drafts of the pipelines that change to the trash
    #[arg(long)]
    replace_drafts: bool,
    /// Give each box the current version of its fragment
    #[arg(long)]
    update_fragments: bool,
    /// For the versions that are published, and the audit trail
    #[arg(long, short, default_value = "Applied from a folder")]
    message: String,
    /// Print the plan as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    hub: HubOptions,
}

impl Apply {
    pub async fn run(self) -> Result<Exit> {
        let doubts = misnamed(&self.folder);
        ensure!(
            !self.prune || doubts.is_empty(),
            "nothing was applied, as --prune would delete what is not read\n{}",
            doubts.join("\n")
        );
        doubts.iter().for_each(|doubt| output::note(format_args!("warning: {doubt}")));
        let mut folder = Folder::read(&self.folder)?;
        let values = self.values.as_ref().map(|path| values::give(path, &mut folder.estate)).transpose()?;
        if !self.only.is_empty() {
            folder.narrow(&self.folder, &self.only)?;
        }
        let (Folder { estate, sources }, Self { prune, replace_drafts, update_fragments, .. }) = (folder, &self);
        let (prune, replace_drafts, update_fragments) = (*prune, *replace_drafts, *update_fragments);
        let wish = EstateWish { estate, prune, replace_drafts, update_fragments, message: self.message.clone() };

        let hub = self.hub.client()?;
        let mut plan = ask_hub(&hub, "plan", &wish).await?;
        tokio::task::block_in_place(|| compiling::refuse_faulty(&mut plan, &wish.estate, &sources))?;
        let (problems, is_asking) =
            (show::problems(&plan, &sources, values.as_ref()), !self.yes && self.expect.is_none());
        let is_due = !self.dry_run && problems.is_empty() && plan.count(EstateAction::Unchanged) < plan.steps.len();
        match self.json {
            false => output::line(show::plan(&plan, &sources))?,
            true if is_due && is_asking => output::note(show::plan(&plan, &sources)),
            true => {}
        }
        let fingerprint = self.expect.clone().unwrap_or_else(|| plan.fingerprint.clone());
        if is_due {
            ensure!(!is_asking || is_confirmed()?, "nothing was applied");
            ask_hub(&hub, "apply", &ApplyEstate { wish, fingerprint }).await?;
        }
        if self.json {
            output::json(&json!({"applied": is_due, "fingerprint": plan.fingerprint, "steps": plan.steps}))?;
        }
        if !problems.is_empty() {
            bail!("nothing was applied, as the plan is refused\n{}", problems.join("\n"));
        }
        if !self.json {
            output::line(match (is_due, plan.count(EstateAction::Unchanged) == plan.steps.len()) {
                (true, _) => "Applied.".to_owned(),
                (false, true) => "The hub matches the folder.".to_owned(),
                (false, false) => {
                    format!("Nothing was changed. To apply this very plan: --expect {}", plan.fingerprint)
                }
            })?;
        }
        Ok(Exit::Done)
    }
}

async fn ask_hub(hub: &Client, verb: &str, body: &impl Serialize) -> Result<EstatePlan> {
    hub.send(hub.request(Method::POST, &["estate", verb]).json(body).timeout(LONG_TIMEOUT)).await
}

fn is_confirmed() -> Result<bool> {
    write!(std::io::stderr(), "Apply this plan? [y/N] ")?;
    let mut answer = String::new();
    if std::io::stdin().read_line(&mut answer)? == 0 {
        output::note("");
        bail!(BadUsage("nobody answered; give --yes to apply without being asked".to_owned()));
    }
    Ok(["y", "yes"].contains(&answer.trim().to_lowercase().as_str()))
}
