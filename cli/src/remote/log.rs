//! Printing and following the log of a job or an engine.

use std::collections::BTreeSet;
use std::io::{self, ErrorKind, Write};
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use millrace_protocol::{LogLevel, LogLine, LogPage, LogQuery};
use reqwest::Method;

use super::Client;
use super::waiting::Outage;
use crate::output;

const PAGE: usize = 500;
const POLL: Duration = Duration::from_secs(1);
/// An engine and then the hub each hold lines back for up to a second, so the last ones come after the end.
const POLLS_AFTER_THE_END: u32 = 3;

#[derive(Args)]
pub struct LogArgs {
    /// Keep printing new lines; with --json, one object on each line
    #[arg(short, long)]
    follow: bool,
    /// How many of the newest lines to start with
    #[arg(short = 'n', long, value_name = "N", default_value_t = 200)]
    lines: usize,
    /// Only lines of this level, and graver ones
    #[arg(long, value_parser = super::choice::one_of(&LogLevel::ALL))]
    level: Option<LogLevel>,
    /// Only lines that hold this text, in any case
    #[arg(long, value_name = "TEXT")]
    search: Option<String>,
}

struct Log<'a> {
    hub: &'a Client,
    path: [&'a str; 3],
    query: LogQuery,
}

impl LogArgs {
    /// `owner` is like `["jobs", id]`. Following stops soon after `has_ended` holds.
    pub async fn print(
        self,
        hub: &Client,
        owner: [&str; 2],
        query: LogQuery,
        has_ended: impl AsyncFn() -> Result<bool>,
        json: bool,
    ) -> Result<()> {
        let query = LogQuery { level: self.level, search: self.search, ..query };
        let log = Log { hub, path: [owner[0], owner[1], "log"], query };
        let first = log.newest(|lines| lines.len() >= self.lines).await?;
        let shown = &first[first.len().saturating_sub(self.lines)..];
        let printed = match (self.follow, json) {
            (false, true) => Ok(output::json(&shown)?),
            (false, false) => Ok(write(shown, false)?),
            (true, _) => log.follow(&first, shown, has_ended, json).await,
        };
        printed.or_else(|error| if has_no_reader(&error) { Ok(()) } else { Err(error) })
    }
}

impl Log<'_> {
    /// Pages back until the lines are enough. The oldest comes first.
    async fn newest(&self, are_enough: impl Fn(&[LogLine]) -> bool) -> Result<Vec<LogLine>> {
        let mut lines: Vec<LogLine> = Vec::new();
        loop {
            let before = lines.first().map(|line| line.id.clone());
            let query = LogQuery { before, limit: Some(PAGE as u32), ..self.query.clone() };
            let page: LogPage = self.hub.send(self.hub.request(Method::GET, &self.path).query(&query)).await?;
            lines.splice(..0, page.lines);
            if !page.has_older || are_enough(&lines) {
                return Ok(lines);
            }
        }
    }

    async fn follow(
        &self,
        first: &[LogLine],
        shown: &[LogLine],
        has_ended: impl AsyncFn() -> Result<bool>,
        json: bool,
    ) -> Result<()> {
        write(shown, json)?;
        // One engine's lines may arrive after newer ones of another, so a single last id would pass over them.
        let mut seen: BTreeSet<_> = first.iter().map(|line| line.id.clone()).collect();
        let (mut outage, mut polls_since_end) = (Outage::default(), 0);
        while polls_since_end < POLLS_AFTER_THE_END {
            tokio::time::sleep(POLL).await;
            let reaches_the_seen = |lines: &[LogLine]| lines.first().map(|line| &line.id) <= seen.last();
            let poll = async { Ok((has_ended().await?, self.newest(reaches_the_seen).await?)) };
            let Some((has_ended, mut lines)) = outage.bear(poll.await)? else { continue };
            polls_since_end = if has_ended { polls_since_end + 1 } else { 0 };
            let horizon = seen.first().filter(|_| seen.len() >= PAGE).cloned().unwrap_or_default();
            lines.retain(|line| line.id > horizon && seen.insert(line.id.clone()));
            write(&lines, json)?;
            while seen.len() > PAGE {
                seen.pop_first();
            }
        }
        Ok(())
    }
}

fn write(lines: &[LogLine], json: bool) -> io::Result<()> {
    let mut out = io::stdout().lock();
    lines.iter().try_for_each(|line| writeln!(out, "{}", if json { serde_json::to_string(line)? } else { text(line) }))
}

fn text(LogLine { at, level, instance, stage, message, .. }: &LogLine) -> String {
    let instance = instance.map(|instance| format!("[instance {instance}] ")).unwrap_or_default();
    let stage = stage.as_ref().map(|stage| format!("{stage}: ")).unwrap_or_default();
    let said = format!("{instance}{stage}{message}").replace(char::is_control, " ");
    format!("{} {:7} {said}", output::moment(*at), level.name().to_uppercase())
}

/// As when `head` has had enough.
fn has_no_reader(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe)
}
