//! The engine's one administrator, their sessions, and the token for the command line. Whatever hashes a password blocks.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use argon2::Argon2;
use argon2::password_hash::phc::PasswordHash;
use argon2::password_hash::{PasswordHasher, PasswordVerifier};
use axum::http::StatusCode;
use millrace_protocol::{ChangePassword, MIN_PASSWORD_CHARS, Previews, Role, Setup, SignIn, User};
use serde::{Deserialize, Serialize};

use super::disk;
use super::vault::{digest, random_text};
use crate::api::Refusal;
use crate::{lock, trust};

pub const SESSION_SECONDS: i64 = 14 * 24 * 3600;
const MAX_PASSWORD_CHARS: usize = 1024;
const MAX_NAME_CHARS: usize = 200;
const GUESSES_A_MINUTE: usize = 10;
const ROLES: [Role; 5] = [
    Role::OrganizationAdministrator,
    Role::PipelineEditor,
    Role::PipelineUser,
    Role::EngineAdministrator,
    Role::EngineUser,
];

pub struct Account {
    path: PathBuf,
    stored: Mutex<Stored>,
    token: String,
    code_path: PathBuf,
    /// The times of those that were wrong, or are being checked.
    guesses: Mutex<Vec<i64>>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Stored {
    administrator: Option<Administrator>,
    /// When each ends, by the digest of its key.
    sessions: BTreeMap<String, i64>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Administrator {
    name: String,
    email: String,
    password_hash: String,
}

impl Account {
    pub(super) fn open(data_dir: &Path) -> io::Result<Self> {
        let (path, code_path) = (data_dir.join("account.json"), data_dir.join("setup.code"));
        let stored: Stored = disk::load(&path)?;
        if stored.administrator.is_none() {
            kept_or_new(&code_path)?;
        }
        let token = kept_or_new(&data_dir.join("admin.token"))?;
        Ok(Self { path, stored: Mutex::new(stored), token, code_path, guesses: Mutex::default() })
    }

    /// There is one until the administrator has chosen a password.
    pub fn setup_code(&self) -> Option<String> {
        lock(&self.stored).administrator.is_none().then(|| first_line(&self.code_path).ok().flatten()).flatten()
    }

    /// Gives the key of a new session.
    pub fn set_up(&self, setup: &Setup) -> Result<String, Refusal> {
        let done = || Refusal::conflict("This engine has its administrator already. Sign in.");
        if digest(self.setup_code().ok_or_else(done)?) != digest(&setup.code) {
            return Err(Refusal::bad_request("code", "That is not the code in this engine's setup.code."));
        }
        let (name, email) = (name_of("name", &setup.name)?, name_of("email", &setup.email)?.to_lowercase());
        let administrator = Administrator { name, email, password_hash: hash(&setup.password)? };
        let key = self.change(|stored| match stored.administrator.replace(administrator) {
            Some(_) => Err(done()),
            None => stored.begin_session(),
        })?;
        disk::remove(&self.code_path)?;
        Ok(key)
    }

    /// Gives the key of a new session.
    pub fn sign_in(&self, SignIn { email, password }: &SignIn) -> Result<String, Refusal> {
        if !self.is_right(Some(email), password)? {
            return Err(Refusal::new(StatusCode::UNAUTHORIZED, "unauthorized", "The email or the password is wrong."));
        }
        self.change(Stored::begin_session)
    }

    pub fn sign_out(&self, key: &str) -> Result<(), Refusal> {
        self.change(|stored| Ok(stored.sessions.remove(&digest(key)))).map(drop)
    }

    /// Ends every session, and gives the key of a new one.
    pub fn change_password(&self, ChangePassword { current, password }: &ChangePassword) -> Result<String, Refusal> {
        if !self.is_right(None, current)? {
            return Err(Refusal::bad_request("current", "That is not your current password."));
        }
        let password_hash = hash(password)?;
        self.change(|stored| {
            stored.administrator.iter_mut().for_each(|own| own.password_hash.clone_from(&password_hash));
            stored.sessions.clear();
            stored.begin_session()
        })
    }

    pub fn has_session(&self, key: &str) -> bool {
        lock(&self.stored).sessions.get(&digest(key)).is_some_and(|ends_at| trust::now() < *ends_at)
    }

    pub fn has_token(&self, token: &str) -> bool {
        // Comparing digests takes a time that tells nothing of the token.
        digest(token) == digest(&self.token)
    }

    pub fn user(&self) -> User {
        let known = lock(&self.stored).administrator.clone().map(|own| (own.name, own.email));
        let (name, email) = known.unwrap_or_else(|| ("Administrator".to_owned(), String::new()));
        let (id, organization) = ("administrator".to_owned(), String::new());
        User {
            id,
            name,
            email,
            organization,
            roles: ROLES.into(),
            is_system_administrator: false,
            preview: Previews::ALL,
        }
    }

    fn is_right(&self, email: Option<&str>, password: &str) -> Result<bool, Refusal> {
        let now = trust::now();
        let mut guesses = lock(&self.guesses);
        guesses.retain(|at| now - at < 60_000);
        if guesses.len() >= GUESSES_A_MINUTE {
            let message = "There have been too many wrong passwords. Wait a minute.";
            return Err(Refusal::new(StatusCode::TOO_MANY_REQUESTS, "too_many_attempts", message));
        }
        guesses.push(now);
        drop(guesses);
        let Some(own) = lock(&self.stored).administrator.clone() else { return Ok(false) };
        let stored = PasswordHash::new(&own.password_hash).map_err(Refusal::internal)?;
        let is_right = Argon2::default().verify_password(password.as_bytes(), &stored).is_ok()
            && email.is_none_or(|email| email.trim().to_lowercase() == own.email);
        if is_right {
            lock(&self.guesses).clear();
        }
        Ok(is_right)
    }

    /// Nothing changes unless it is stored too.
    fn change<R>(&self, edit: impl FnOnce(&mut Stored) -> Result<R, Refusal>) -> Result<R, Refusal> {
        let mut stored = lock(&self.stored);
        let mut changed = stored.clone();
        let result = edit(&mut changed)?;
        disk::store(&self.path, &changed)?;
        *stored = changed;
        Ok(result)
    }
}

impl Stored {
    fn begin_session(&mut self) -> Result<String, Refusal> {
        let (key, now) = (random_text()?, trust::now());
        self.sessions.retain(|_, ends_at| now < *ends_at);
        self.sessions.insert(digest(&key), now + SESSION_SECONDS * 1000);
        Ok(key)
    }
}

fn hash(password: &str) -> Result<String, Refusal> {
    if !(MIN_PASSWORD_CHARS..=MAX_PASSWORD_CHARS).contains(&password.chars().count()) {
        let message = format!("Choose a password of {MIN_PASSWORD_CHARS} to {MAX_PASSWORD_CHARS} characters.");
        return Err(Refusal::bad_request("password", message));
    }
    Ok(Argon2::default().hash_password(password.as_bytes()).map_err(Refusal::internal)?.to_string())
}

pub(super) fn name_of(field: &str, text: &str) -> Result<String, Refusal> {
    let text = text.trim();
    if !(1..=MAX_NAME_CHARS).contains(&text.chars().count()) || text.contains(char::is_control) {
        return Err(Refusal::bad_request(field, format!("Give one line of 1 to {MAX_NAME_CHARS} characters.")));
    }
    Ok(text.to_owned())
}

fn kept_or_new(path: &Path) -> io::Result<String> {
    if let Some(kept) = first_line(path)? {
        return Ok(kept);
    }
    let new = random_text()?;
    disk::write_private(path, format!("{new}\n").as_bytes()).map(|()| new)
}

fn first_line(path: &Path) -> io::Result<Option<String>> {
    let text = disk::read(path)?.map(|bytes| String::from_utf8_lossy(&bytes).trim().to_owned());
    Ok(text.filter(|text| !text.is_empty()))
}
