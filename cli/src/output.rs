//! What commands print. Results go to standard output, and everything else to standard error.

use std::fmt::{self, Display};
use std::io::{self, Write};

use indicatif::HumanCount;
use millrace_model::{Issue, Verdict};
use millrace_protocol::{Hindrance, Overview, Totals};
use serde::Serialize;

use crate::Exit;

/// A fault in how the command was called, which the argument parser could not see.
#[derive(Debug)]
pub struct BadUsage(pub String);

/// A pipeline that was refused, with the reasons.
#[derive(Debug)]
pub struct InvalidPipeline {
    pub message: String,
    pub verdict: Verdict,
}

impl Display for BadUsage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl Display for InvalidPipeline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.message, findings(&self.verdict))
    }
}

impl std::error::Error for BadUsage {}
impl std::error::Error for InvalidPipeline {}

/// Prints why a command failed, and tells how it should exit.
pub fn report(error: &anyhow::Error) -> Exit {
    note(format_args!("error: {error:#}"));
    if error.is::<BadUsage>() {
        Exit::BadUsage
    } else if error.is::<InvalidPipeline>() {
        Exit::InvalidPipeline
    } else {
        Exit::Failed
    }
}

/// A verdict as indented lines, each after a line break.
pub fn findings(verdict: &Verdict) -> String {
    placed_findings(verdict, |_| String::new())
}

/// [`findings`], each after what `place` says of it.
pub fn placed_findings(verdict: &Verdict, place: impl Fn(&Issue) -> String) -> String {
    let kinds = [("issue", &verdict.issues), ("unsupported", &verdict.unsupported), ("warning", &verdict.warnings)];
    let issues = kinds.into_iter().flat_map(|(kind, issues)| issues.iter().map(move |issue| (kind, issue)));
    issues.map(|(kind, issue)| format!("\n  {}{kind}: {issue}", place(issue))).collect()
}

/// The counts, and under them the start of the ranking.
pub fn overview(overview: &Overview) -> String {
    const RANKED: usize = 10;
    let mut lines = vec![overview.counts().map(|(_, count)| count).collect::<Vec<_>>().join(", ") + "."];
    lines.extend(overview.hindrances.first().map(|_| "What holds them up, most common first:".to_owned()));
    for Hindrance { kind, what, pipelines } in overview.hindrances.iter().take(RANKED) {
        lines.push(format!("{:5}  {:11}  {what}", pipelines.len(), kind.label()));
    }
    let more = overview.hindrances.len().checked_sub(RANKED).filter(|more| *more > 0);
    lines.extend(more.map(|more| format!("{:7}and {more} more", "")));
    lines.join("\n")
}

pub fn totals(Totals { input, output, error }: Totals) -> String {
    format!("{} read, {} to destinations, {} to error", HumanCount(input), HumanCount(output), HumanCount(error))
}

pub fn line(text: impl Display) -> io::Result<()> {
    exact(format_args!("{}\n", printable(text)))
}

pub fn json(value: &impl Serialize) -> io::Result<()> {
    exact(format_args!("{}\n", serde_json::to_string_pretty(value)?))
}

/// The value as JSON if that was asked for, and else the text.
pub fn either(as_json: bool, value: &impl Serialize, text: impl Display) -> io::Result<()> {
    if as_json { json(value) } else { line(text) }
}

/// What the API calls a value such as a status.
pub fn word(value: &impl Serialize) -> String {
    serde_json::json!(value).as_str().unwrap_or_default().to_owned()
}

/// In UTC, to the second.
pub fn moment(millis: i64) -> String {
    jiff::Timestamp::from_millisecond(millis).map(|at| format!("{at:.0}")).unwrap_or_default()
}

/// Prints a document as it is. A reader such as `head` may stop listening, which is no failure.
pub fn exact(text: impl Display) -> io::Result<()> {
    match write!(io::stdout().lock(), "{text}") {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written,
    }
}

pub fn note(text: impl Display) {
    // With standard error gone there is nobody left to tell.
    let _ = writeln!(io::stderr().lock(), "{}", printable(text));
}

/// Rows under a heading, in aligned columns.
pub fn table<const N: usize>(heading: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> io::Result<()> {
    let on_one_line = |row: [String; N]| row.map(|cell| cell.replace(['\r', '\n', '\t'], " "));
    let rows: Vec<[String; N]> =
        [heading.map(str::to_owned)].into_iter().chain(rows.into_iter().map(on_one_line)).collect();
    let widths: [usize; N] =
        std::array::from_fn(|at| rows.iter().map(|row| row[at].chars().count()).max().unwrap_or(0));
    rows.iter().try_for_each(|row| {
        let cells: Vec<_> = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}")).collect();
        line(cells.join("  ").trim_end())
    })
}

/// Names and records come from users and files, and must not be able to steer the terminal.
fn printable(text: impl Display) -> String {
    text.to_string().replace(|letter: char| letter.is_control() && !matches!(letter, '\n' | '\t'), "\u{fffd}")
}
