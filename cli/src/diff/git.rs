//! Acting as git's external diff. A failure would end git's whole listing, so a bad file is only reported.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail};
use millrace_import::OpenError;
use millrace_model::Pipeline;

use super::sides::{Reader, Side};
use super::{secrecy, show};
use crate::output::{self, BadUsage};

/// What git passes for the side on which a file does not exist.
const NO_FILE: &str = "/dev/null";

/// Git passes the path, then the file, hash and mode of each side, and for a renamed file its new path and a remark.
pub fn compare(arguments: &[OsString], reader: &Reader) -> Result<()> {
    let (names, files) = match arguments {
        [path] => return Ok(output::line(format_args!("{}: not merged yet\n", path.display()))?),
        [path, old, _, _, new, _, _, renamed @ ..] => ([path, renamed.first().unwrap_or(path)], [old, new]),
        _ => bail!(BadUsage("--git takes the arguments that git gives to an external diff".to_owned())),
    };
    let titles = [("a", names[0]), ("b", names[1])].map(|(side, name)| format!("{side}/{}", name.display()));
    let heading = format!("--- {}\n+++ {}", titles[0], titles[1]);
    let read = |at: usize| (files[at] != NO_FILE).then(|| reader.file(Path::new(files[at]), Path::new(names[at])));
    let sides = [read(0), read(1)];
    let is_other_kind = |side: &Result<Side>| side.as_ref().is_err_and(is_no_pipeline);
    let text = if sides.iter().flatten().all(is_other_kind) {
        format!("{heading}\n{}", as_git_would(files[0], files[1])?.trim_end())
    } else {
        let diff = paired(sides).and_then(|sides| secrecy::between(&sides, reader.registry.catalog()));
        match diff {
            Ok(diff) => show::as_text([&titles[0], &titles[1]], &diff),
            Err(error) => format!("{heading}\n\n{error:#}\n`git diff --no-ext-diff` shows its lines."),
        }
    };
    Ok(output::line(format_args!("{text}\n"))?)
}

fn is_no_pipeline(error: &anyhow::Error) -> bool {
    matches!(error.downcast_ref(), Some(OpenError::NotAPipeline | OpenError::Empty))
}

/// A file that came or went is compared with a document that is empty.
fn paired([old, new]: [Option<Result<Side>>; 2]) -> Result<[Side; 2]> {
    let blank = |Side { document, .. }: &Side| Side {
        title: NO_FILE.to_owned(),
        document: Pipeline { engine: document.engine, ..Pipeline::new("") },
        is_on_hub: false,
    };
    Ok(match (old.transpose()?, new.transpose()?) {
        (Some(old), Some(new)) => [old, new],
        (None, Some(new)) => [blank(&new), new],
        (Some(old), None) => {
            let gone = blank(&old);
            [old, gone]
        }
        (None, None) => bail!("neither side exists"),
    })
}

/// The hunks of git's own diff, for any other file that the same pattern matches.
fn as_git_would(old: &OsStr, new: &OsStr) -> Result<String> {
    let options = ["diff", "--no-index", "--no-ext-diff", "--no-color", "--"];
    let printed = Command::new("git").args(options).args([old, new]).output().context("cannot run git")?.stdout;
    let printed = String::from_utf8_lossy(&printed);
    Ok(printed.lines().skip_while(|line| !line.starts_with("@@")).collect::<Vec<_>>().join("\n"))
}
