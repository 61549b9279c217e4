//! Connections in a file of YAML or JSON, which names the environment variables that hold their secrets.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use millrace_model::connection::{self, ConnectionValues};
use millrace_model::{Catalog, Pipeline, Settings, read_yaml};
use millrace_protocol::NewConnection;
use millrace_protocol::estate::SuppliedSecrets;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{local, output};

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Described {
    pub name: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub description: String,
    #[serde(rename = "type")]
    pub connection_type: String,
    pub settings: Settings,
    /// By the setting that holds `SECRET-LEFT-OUT`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub secrets: BTreeMap<String, Variable>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub revision: Option<i64>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Variable {
    pub env: String,
}

/// The file holds one connection, or a list of them.
pub fn read(path: &Path) -> Result<Vec<Described>> {
    let bytes = local::read_file(path)?;
    let text = millrace_import::decode(&bytes).map_err(|_| anyhow!("{} is empty, or is not text", path.display()))?;
    let all = match read_yaml(&text) {
        Ok(Value::Array(_)) => read_yaml(&text),
        _ => read_yaml(&text).map(|only| vec![only]),
    };
    all.map_err(|error| anyhow!(error.in_file(path)))
}

/// Gives the stages that name a connection of these files its values, as an engine does with those of its hub.
pub fn fill(pipelines: &mut [Pipeline], files: &[PathBuf], catalog: &Catalog) -> Result<()> {
    for described in files.iter().map(|file| read(file)).collect::<Result<Vec<_>>>()?.into_iter().flatten() {
        let mut is_used = false;
        for pipeline in &mut *pipelines {
            connection::replace(pipeline, catalog, |choice| {
                let fits = choice.value == described.name && choice.connection_type == described.connection_type;
                is_used |= fits;
                fits.then(|| connection::reference(&described.name))
            });
        }
        if is_used {
            let (NewConnection { name, connection_type, settings, .. }, unset) = described.supplied()?;
            unset
                .iter()
                .for_each(|variable| output::note(format_args!("warning: “{name}” needs {variable} to be set")));
            let values = ConnectionValues { connection_type, settings };
            pipelines.iter_mut().for_each(|pipeline| connection::fill(pipeline, catalog, &name, &values));
        }
    }
    Ok(())
}

impl Described {
    /// With its secrets in place, and the variables that are unset or blank.
    pub fn supplied(self) -> Result<(NewConnection, Vec<String>)> {
        let Self { name, description, connection_type, settings, secrets, revision } = self;
        let (places, mut supplied, mut unset) =
            (millrace_server::left_out_places(&settings), SuppliedSecrets::default(), Vec::new());
        for (place, Variable { env }) in secrets {
            let is_marked = places.iter().any(|marked| marked.name == place);
            ensure!(is_marked, "“{name}” has a secret for `{place}`, so write SECRET-LEFT-OUT in that setting");
            match std::env::var(&env).ok().filter(|value| !value.is_empty()) {
                Some(value) => drop(supplied.0.insert(place, value)),
                None => unset.push(env),
            }
        }
        let settings = millrace_server::supply_secrets(&settings, &supplied)?;
        Ok((NewConnection { name, description, connection_type, settings, revision }, unset))
    }
}
