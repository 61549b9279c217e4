//! The tokens that `millrace login` keeps, each for the one hub that issued it.

use std::collections::BTreeMap;
use std::io::{ErrorKind, Write};
use std::path::PathBuf;
use std::{env, fs};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use url::Url;

#[derive(Default, Serialize, Deserialize)]
pub struct Logins {
    /// The hub of the last login.
    current: Option<String>,
    hubs: BTreeMap<String, Login>,
}

#[derive(Serialize, Deserialize)]
pub struct Login {
    /// By which the token is revoked.
    pub id: String,
    pub token: String,
}

impl Logins {
    pub fn load() -> Result<Self> {
        let Ok(path) = path() else { return Ok(Self::default()) };
        match fs::read(&path) {
            Ok(bytes) => serde_json::from_slice(&bytes)
                .ok()
                .with_context(|| format!("{} is damaged; delete it, and run `millrace login` again", path.display())),
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(Self::default()),
            Err(error) => Err(error).with_context(|| format!("cannot read {}", path.display())),
        }
    }

    pub fn save(&self) -> Result<()> {
        let path = path()?;
        let write = || {
            let folder = path.parent().unwrap_or(&path);
            fs::create_dir_all(folder)?;
            // A temporary file has mode 600 from the start, and takes the old one's place whole.
            let mut file = tempfile::NamedTempFile::new_in(folder)?;
            writeln!(file, "{}", serde_json::to_string_pretty(self)?)?;
            file.persist(&path).map(drop).map_err(|failure| failure.error)
        };
        write().with_context(|| format!("cannot write {}", path.display()))
    }

    pub fn current(&self) -> Option<Url> {
        self.current.as_ref()?.parse().ok()
    }

    pub fn of(&self, url: &Url) -> Option<&Login> {
        self.hubs.get(&address(url))
    }

    /// Gives the login that this one replaces.
    pub fn insert(&mut self, url: &Url, login: Login) -> Option<Login> {
        self.current = Some(address(url));
        self.hubs.insert(address(url), login)
    }

    /// No other hub becomes the current one, since the next command might then go where it was not meant to.
    pub fn remove(&mut self, url: &Url) -> Option<Login> {
        self.current.take_if(|current| *current == address(url));
        self.hubs.remove(&address(url))
    }
}

/// Scheme, host, port and path, as a hub is known by.
pub fn address(url: &Url) -> String {
    format!("{}{}", url.origin().ascii_serialization(), url.path().trim_end_matches('/'))
}

fn path() -> Result<PathBuf> {
    let named = env::var_os("XDG_CONFIG_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
    let folder = named.or_else(|| Some(env::home_dir()?.join(".config")));
    Ok(folder.context("there is no home folder to keep a login in; set XDG_CONFIG_HOME")?.join("millrace/logins.json"))
}
