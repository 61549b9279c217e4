//! `millrace pull`.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use millrace_model::read_yaml;
use millrace_model::testing::{TEST_SUFFIX, TestFile};
use millrace_protocol::estate::{EstateKey, PulledEstate};
use reqwest::Method;
use serde::Serialize;
use serde_json::{Value, json};

use super::files::{Files, files_at, keys_of};
use super::folder::{File, files_in, misnamed, text_of};
use super::names::{self, SUFFIX, Stems};
use super::reading::Source;
use super::safety::Pulled;
use crate::remote::HubOptions;
use crate::remote::client::LONG_TIMEOUT;
use crate::{Exit, output};

#[derive(Args)]
pub struct Pull {
    /// It is created if need be
    folder: PathBuf,
    /// Also replace files that were written by hand, and give up edits that are not committed
    #[arg(long)]
    force: bool,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    hub: HubOptions,
}

/// A file that the folder has already.
struct Present {
    /// An earlier pull wrote it.
    is_own: bool,
    /// Null if it cannot be read.
    value: Value,
    key: Option<EstateKey>,
}

#[derive(Default, Serialize)]
struct Report {
    written: Vec<String>,
    removed: Vec<String>,
    unchanged: usize,
    remarks: Vec<String>,
}

impl Pull {
    pub async fn run(self) -> Result<Exit> {
        let hub = self.hub.client()?;
        let PulledEstate { estate, remarks } =
            hub.send(hub.request(Method::GET, &["estate"]).timeout(LONG_TIMEOUT)).await?;
        let present = BTreeMap::from_iter(files_in(&self.folder)?.into_iter().map(Present::named));
        let files = files_at(&estate, &stems(&keys_of(&estate), &present))?;
        misnamed(&self.folder).iter().for_each(|doubt| output::note(format_args!("warning: {doubt}")));
        let report = Report { remarks, ..self.compare(&files, &present)? };

        // First, since a new file's name may differ from an old one's in case alone.
        for path in report.removed.iter().map(|name| self.folder.join(name)) {
            fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))?;
        }
        fs::create_dir_all(&self.folder).with_context(|| format!("cannot create {}", self.folder.display()))?;
        for name in &report.written {
            let path = self.folder.join(name);
            write(&path, &headed(name, &files[name])).with_context(|| format!("cannot write {}", path.display()))?;
        }
        Pulled::save(&self.folder, files.iter().map(|(name, text)| (name.clone(), headed(name, text))))
            .with_context(|| format!("cannot note in {} what was pulled", self.folder.display()))?;
        output::either(self.json, &report, report.in_words())?;
        Ok(Exit::Done)
    }

    /// A file that says what the hub does is left as it is, with its comments.
    fn compare(&self, files: &Files, present: &BTreeMap<String, Present>) -> Result<Report> {
        let (mut report, mut in_the_way) = (Report::default(), Vec::new());
        for (name, text) in files {
            let path = self.folder.join(name);
            match present.get(name) {
                Some(file) if file.value == read_yaml::<Value>(text)? => report.unchanged += 1,
                Some(file) if file.is_own || self.force => report.written.push(name.clone()),
                None if path.symlink_metadata().is_err() => report.written.push(name.clone()),
                _ => in_the_way.push(format!("{}: it differs from the hub, and no pull wrote it", path.display())),
            }
        }
        let outdated = present.iter().filter(|(name, file)| file.is_own && !files.contains_key(*name));
        report.removed = outdated.map(|(name, _)| name.clone()).collect();
        if !self.force {
            let replaced = report.written.iter().chain(&report.removed).filter(|name| present.contains_key(*name));
            let edited = Pulled::read(&self.folder).edited(&self.folder, replaced.map(String::as_str));
            let path = |name: &&str| self.folder.join(name).display().to_string();
            in_the_way.extend(edited.iter().map(|name| format!("{}: it has edits that are not committed", path(name))));
        }
        ensure!(
            in_the_way.is_empty(),
            "nothing was written, as work in these files would be lost; apply it, commit the edits, move the files \
             away, or give it up with --force\n{}",
            in_the_way.join("\n")
        );
        Ok(report)
    }
}

impl Present {
    fn named(File { path, name, kind }: File) -> (String, Self) {
        let text = text_of(&path).unwrap_or_default();
        let (stem, suffix) = names::split(&name);
        let value = match suffix {
            TEST_SUFFIX => {
                Source::read(&path).and_then(|file| file.tests()).map(|tests| json!(TestFile { tests })).ok()
            }
            _ => read_yaml::<Value>(&text).ok(),
        };
        let value = value.unwrap_or_default();
        let key = kind.filter(|_| suffix == SUFFIX).zip(value["name"].as_str());
        let key = key.map(|(kind, own_name)| EstateKey::new(kind, own_name, names::namesake(stem)));
        let is_own = text.lines().next() == Some(&header(&name));
        (name, Self { is_own, value, key })
    }
}

impl Report {
    fn in_words(&self) -> String {
        let Self { written, removed, unchanged, remarks } = self;
        let files =
            written.iter().map(|name| format!("wrote {name}")).chain(removed.iter().map(|it| format!("removed {it}")));
        let total = format!("{} written, {} removed, {unchanged} unchanged.", written.len(), removed.len());
        files.chain(remarks.clone()).chain([total]).collect::<Vec<_>>().join("\n")
    }
}

/// A thing stays in the file that it has, wherever that was moved, and gets none that another has by hand.
fn stems(keys: &[EstateKey], present: &BTreeMap<String, Present>) -> Stems {
    let mut has = Stems::new();
    // Of a file and its copy, the one that was pulled comes last, and so counts.
    for is_own in [false, true] {
        let files = present.iter().filter(|(_, file)| file.is_own == is_own);
        has.extend(files.filter_map(|(name, file)| Some((file.key.clone()?, names::split(name).0.to_owned()))));
    }
    let by_hand = present.iter().filter(|(_, file)| !file.is_own).map(|(name, _)| names::split(name).0);
    names::stems(keys, &has, &by_hand.collect::<Vec<_>>())
}

/// It names the file, so that a copy which someone makes to start from is not taken for an outdated one.
fn header(name: &str) -> String {
    format!("# Written by `millrace pull` as {name}")
}

fn headed(name: &str, text: &str) -> String {
    format!("{}\n{text}", header(name))
}

/// A file is never left half written.
fn write(path: &Path, text: &str) -> std::io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let partial = folder.join(format!(".{}.partial", uuid::Uuid::new_v4().simple()));
    fs::write(&partial, text).and_then(|()| fs::rename(&partial, path)).inspect_err(|_| drop(fs::remove_file(&partial)))
}
