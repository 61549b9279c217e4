//! The folder that a migration is written to.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use millrace_protocol::estate::{Estate, EstateEntry};
use serde_json::json;

use super::migration::{Migrated, Migration, UsedConnection, key_of};
use super::sources::on_all_cores;
use crate::output::BadUsage;
use crate::remote::git;

pub const REPORT: &str = "migration-report.md";
pub const SHARED: &str = "connections.yaml";
pub const NAMED: &str = "connections-to-fill-in.yaml";
const USUAL_NAME: &str = "migrated";

/// One that is absent or empty, so that nothing is overwritten.
pub fn choose(given: Option<PathBuf>) -> Result<PathBuf> {
    let Some(folder) = given else {
        let others = (2..=u32::MAX).map(|number| format!("{USUAL_NAME}-{number}"));
        let mut names = [USUAL_NAME.to_owned()].into_iter().chain(others).map(PathBuf::from);
        return names.find(|name| name.symlink_metadata().is_err()).context("give a folder with --out");
    };
    match folder.read_dir().map(|mut entries| entries.next().is_none()) {
        Ok(true) => Ok(folder),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(folder),
        Ok(false) => bail!(BadUsage(format!("{} is not empty; give --out a new folder", folder.display()))),
        Err(error) => {
            bail!(BadUsage(format!("{} cannot be used ({error}); give --out a new folder", folder.display())))
        }
    }
}

impl Migrated {
    pub fn values_file(&self) -> String {
        format!("secrets/{}", self.needs.id)
    }

    pub fn hub_file(&self) -> String {
        format!("{}.hub.yaml", self.needs.id.trim_end_matches(".yaml"))
    }

    pub fn offset_file(&self) -> String {
        format!("offsets/{}.json", self.stem)
    }

    pub fn state_folder(&self) -> String {
        format!("state/{}", self.stem)
    }

    fn files(&self) -> Result<Vec<(String, String)>> {
        let stems = [(key_of(&self.spec.document), self.needs.id.trim_end_matches(".yaml").to_owned())].into();
        let estate = Estate { pipelines: vec![EstateEntry::new(self.spec.clone(), 1)], ..Estate::default() };
        let mut files = Vec::from_iter(git::files_at(&estate, &stems)?);
        if !self.variables.is_empty() {
            let (section, name) = (format!("{}s", self.needs.kind.noun()), &self.needs.name);
            let values = json!({section: {name: {"secrets": self.variables}}});
            files.push((self.values_file(), serde_saphyr::to_string(&values)?));
        }
        if let Some(checkpoint) = self.checkpoint() {
            let (name, content) = millrace_runtime::state_file(checkpoint)?;
            files.push((format!("{}/{name}", self.state_folder()), content));
            files.push((self.offset_file(), format!("{:#}\n", millrace_runtime::offset_in(checkpoint))));
        }
        Ok(files)
    }
}

/// The report comes last, so a folder that has one is whole.
pub fn write(folder: &Path, migration: &Migration, report: &str) -> Result<()> {
    let write_one = |one: &&Migrated| one.files()?.iter().try_for_each(|(path, text)| create(&folder.join(path), text));
    on_all_cores(&Vec::from_iter(migration.documents()), write_one).into_iter().collect::<Result<()>>()?;
    for (name, connections) in [(SHARED, &migration.shared_connections), (NAMED, &migration.named_connections)] {
        let entry = |used: &UsedConnection| serde_saphyr::to_string(&[&used.described]);
        let entries = connections.iter().map(entry).collect::<Result<Vec<_>, _>>()?;
        if !entries.is_empty() {
            create(&folder.join(name), &entries.join("\n"))?;
        }
    }
    create(&folder.join(REPORT), report)
}

fn create(path: &Path, text: &str) -> Result<()> {
    let created = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| File::create_new(path));
    created
        .and_then(|mut file| file.write_all(text.as_bytes()))
        .with_context(|| format!("cannot write {}", path.display()))
}
