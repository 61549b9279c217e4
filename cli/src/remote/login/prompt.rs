//! Asking a person at a terminal, or reading what a script pipes in.

use std::io::{self, BufRead, IsTerminal, Read};

use anyhow::{Context, Result, ensure};

use crate::output::BadUsage;

const MAX_LINE_BYTES: u64 = 4096;

pub fn email() -> Result<String> {
    let advice = "give --email and pipe in the password, or give --with-token and pipe in a token";
    ensure!(io::stdin().is_terminal(), BadUsage(advice.to_owned()));
    eprint!("E-mail: ");
    first_line()
}

/// What is typed is not shown.
pub fn secret(label: &str) -> Result<String> {
    let secret =
        if io::stdin().is_terminal() { rpassword::prompt_password(format!("{label}: "))? } else { first_line()? };
    ensure!(!secret.is_empty(), BadUsage(format!("no {} was given on standard input", label.to_lowercase())));
    Ok(secret)
}

fn first_line() -> Result<String> {
    let mut line = String::new();
    io::stdin().lock().take(MAX_LINE_BYTES).read_line(&mut line).context("cannot read standard input as UTF-8")?;
    Ok(line.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']).to_owned())
}
