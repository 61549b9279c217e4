//! The credentials that an engine's operator has listed for `credential:get`.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;

/// Cheap to clone.
#[derive(Debug, Clone, Default)]
pub struct Credentials(Arc<BTreeMap<String, Place>>);

/// Written `NAME=env:VARIABLE` or `NAME=file:PATH`.
#[derive(Debug, Clone)]
pub struct Credential {
    name: String,
    place: Place,
}

#[derive(Debug, Clone)]
enum Place {
    Variable(String),
    File(PathBuf),
}

impl Credentials {
    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        self.0.values().filter_map(|place| if let Place::File(path) = place { Some(path.clone()) } else { None })
    }

    /// A file is read each time, so that a new password needs no restart.
    pub(crate) fn get(&self, name: &str) -> Result<String, String> {
        // The name is not quoted, since an expression may have made it from a secret.
        let unlisted = "This engine lists no such credential. Check its name, or have it listed with --credential.";
        match self.0.get(name).ok_or(unlisted)? {
            Place::Variable(variable) => std::env::var(variable)
                .map_err(|_| format!("The credential {name} is in {variable}, which is not set.")),
            Place::File(path) => match std::fs::read_to_string(path) {
                Ok(text) => Ok(text.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']).to_owned()),
                Err(error) => Err(format!("The credential {name} cannot be read from {}: {error}.", path.display())),
            },
        }
    }
}

impl FromIterator<Credential> for Credentials {
    fn from_iter<I: IntoIterator<Item = Credential>>(listed: I) -> Self {
        Self(Arc::new(listed.into_iter().map(|Credential { name, place }| (name, place)).collect()))
    }
}

impl FromStr for Credential {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let usage = "write NAME=env:VARIABLE or NAME=file:PATH";
        let (name, place) = text.split_once('=').filter(|(name, _)| !name.is_empty()).ok_or(usage)?;
        let place = match place.split_once(':').filter(|(_, rest)| !rest.is_empty()).ok_or(usage)? {
            ("env", variable) => Place::Variable(variable.to_owned()),
            ("file", path) => Place::File(path.into()),
            _ => return Err(usage),
        };
        Ok(Self { name: name.to_owned(), place })
    }
}

impl fmt::Display for Credential {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.place {
            Place::Variable(variable) => write!(f, "{}=env:{variable}", self.name),
            Place::File(path) => write!(f, "{}=file:{}", self.name, path.display()),
        }
    }
}
