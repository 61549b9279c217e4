//! Argon2 password hashes, computed off the async threads.

use argon2::Argon2;
use argon2::password_hash::phc::PasswordHash;
use argon2::password_hash::{PasswordHasher, PasswordVerifier};
use millrace_protocol::MIN_PASSWORD_CHARS;
use tokio::sync::Semaphore;

use crate::error::{Error, Result};

const MAX_PASSWORD_CHARS: usize = 1024;

/// Each hash takes a core and 19 MiB, so a flood of sign-ins has to queue.
static TURNS: Semaphore = Semaphore::const_new(2);

/// The hash of a password that a user is choosing.
pub async fn hash_new(password: &str) -> Result<String> {
    if !(MIN_PASSWORD_CHARS..=MAX_PASSWORD_CHARS).contains(&password.chars().count()) {
        let message = format!("Choose a password of {MIN_PASSWORD_CHARS} to {MAX_PASSWORD_CHARS} characters.");
        return Err(Error::bad_request(message).at("password"));
    }
    let password = password.to_owned();
    in_turn(move || hash(&password)).await
}

/// Takes as long without a hash as with one, so that the time does not tell who has an account.
pub async fn matches(password: &str, stored: Option<String>) -> Result<bool> {
    let password = password.to_owned();
    in_turn(move || match stored {
        Some(stored) => {
            let stored = PasswordHash::new(&stored).map_err(Error::internal)?;
            Ok(Argon2::default().verify_password(password.as_bytes(), &stored).is_ok())
        }
        None => hash(&password).map(|_| false),
    })
    .await
}

fn hash(password: &str) -> Result<String> {
    Ok(Argon2::default().hash_password(password.as_bytes()).map_err(Error::internal)?.to_string())
}

async fn in_turn<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    let _turn = TURNS.acquire().await.map_err(Error::internal)?;
    tokio::task::spawn_blocking(work).await.map_err(Error::internal)?
}
