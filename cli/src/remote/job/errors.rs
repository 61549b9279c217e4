//! `millrace job errors`. The records stay on the engines, so each engine that has held the job is asked.

use anyhow::{Result, ensure};
use clap::Args;
use millrace_protocol::ticket::{Grant, Ticket};
use millrace_protocol::{DEFAULT_ERROR_PAGE, ErrorFilter, ErrorPage, ErrorSearch, Job, MAX_ERROR_PAGE, StoredError};
use reqwest::Method;
use serde_json::json;

use crate::output;
use crate::remote::Client;

#[derive(Args)]
pub struct Errors {
    #[arg(value_name = "JOB")]
    pub(super) id: String,
    /// Only those of the stage with this id; can be repeated
    #[arg(long = "stage", value_name = "ID")]
    stages: Vec<String>,
    /// Only those with this error code
    #[arg(long)]
    code: Option<String>,
    /// Only those with this text in the reason or the record, in any case
    #[arg(long, value_name = "TEXT")]
    search: Option<String>,
    /// How many of the newest to list
    #[arg(long, value_name = "N", default_value_t = DEFAULT_ERROR_PAGE, value_parser = clap::value_parser!(u32).range(1..=i64::from(MAX_ERROR_PAGE)))]
    limit: u32,
}

impl Errors {
    pub async fn run(self, hub: &Client, json: bool) -> Result<()> {
        let Self { id, stages, code, search, limit } = self;
        let filter = ErrorFilter { text: search.unwrap_or_default(), stages, code, ..ErrorFilter::default() };
        let search = ErrorSearch { filter, before: None, limit: Some(limit) };
        let (mut errors, mut total, mut silent) = (Vec::new(), 0, Vec::new());
        for engine in hub.get::<Job>(&["jobs", &id]).await?.past_engines {
            match ask(hub, &engine.id, &id, &search).await {
                Ok(page) => {
                    total += page.total;
                    errors.extend(page.items);
                }
                Err(error) => silent.push(format!("“{}”: {error:#}", engine.name)),
            }
        }
        errors.sort_by(|one, other| other.id.cmp(&one.id));
        errors.truncate(limit as usize);
        if json {
            output::json(&json!({"items": errors, "total": total}))?;
        } else {
            output::table(["TIME", "STAGE", "CODE", "REASON", "RECORD"], errors.iter().map(row))?;
        }
        if total > errors.len() as u64 {
            output::note(format_args!("These are the newest {} of {total}.", errors.len()));
        }
        ensure!(silent.is_empty(), "the list lacks the records of {}", silent.join("; and of "));
        Ok(())
    }
}

async fn ask(hub: &Client, engine: &str, job: &str, search: &ErrorSearch) -> Result<ErrorPage> {
    let ticket =
        hub.request(Method::POST, &["engines", engine, "tickets"]).json(&Grant::Monitor { job: job.to_owned() });
    let engine = Client::of_engine(hub.send::<Ticket>(ticket).await?)?;
    engine.send(engine.request(Method::POST, &["jobs", job, "errors"]).json(search)).await
}

fn row(StoredError { at, stage, error, .. }: &StoredError) -> [String; 5] {
    [output::moment(*at), stage.clone(), error.code.clone(), error.message.clone(), error.record.value.to_string()]
}
