//! Telling a credential or an address by its name or its shape, where no definition says what it is.

use std::ops::Range;

use crate::Parameters;
use crate::expression::{Template, contains_expression};

/// Whether the text only says where the secret is to be found, as `${PASSWORD}` does.
pub fn is_indirect(text: &str) -> bool {
    let looks_up = |template: Template| !template.names().is_empty() || !template.calls().is_empty();
    contains_expression(text) && Template::parse(text).is_ok_and(looks_up)
}

/// The same for a secret setting. Amid other text, as in `pa${x}ss`, only a parameter's name makes an expression.
pub fn is_indirect_among(text: &str, parameters: &Parameters) -> bool {
    let is_meant = |template: Template| {
        template.parts.len() == 1 || template.names().iter().all(|name| parameters.contains_key(name.name))
    };
    is_indirect(text) && Template::parse(text).is_ok_and(is_meant)
}

/// Whether a setting or parameter of this name is likely to hold a credential.
pub fn is_secret_name(name: &str) -> bool {
    const ENDINGS: [&str; 17] = [
        "password",
        "passwd",
        "pwd",
        "passphrase",
        "secret",
        "token",
        "apikey",
        "accesskey",
        "secretkey",
        "privatekey",
        "accountkey",
        "saskey",
        "keycontent",
        "keyplaintext",
        "credentialsfilecontent",
        "authorization",
        "pass",
    ];
    let name = squeezed(name);
    ENDINGS.iter().any(|ending| name.ends_with(ending)) && !name.ends_with("bypass")
}

pub(super) fn is_address_name(name: &str) -> bool {
    const ENDINGS: [&str; 13] = [
        "host",
        "hosts",
        "hostname",
        "port",
        "url",
        "uri",
        "uris",
        "endpoint",
        "address",
        "account",
        "brokerlist",
        "connectionstring",
        "servers",
    ];
    let name = squeezed(name);
    ENDINGS.iter().any(|ending| name.ends_with(ending))
}

fn squeezed(name: &str) -> String {
    name.chars().filter(char::is_ascii_alphabetic).map(|letter| letter.to_ascii_lowercase()).collect()
}

/// Where the passwords are, in a one-line `scheme://user:password@host`, in its options such as `password=`, or in a
/// list of options that names a host.
pub(super) fn password_spans(text: &str) -> Vec<Range<usize>> {
    // Oracle's has its login before any `://`, as `jdbc:oracle:thin:user/password@…`.
    let oracle_login = text.strip_prefix("jdbc:oracle:").and_then(|rest| rest.rsplit_once('@')).map(|(login, _)| login);
    let of_oracle = oracle_login.and_then(|login| login.split_once('/')).map(|(_, password)| password);
    let (authority, options): (_, Vec<_>) = match text.split_once("://") {
        _ if text.contains('\n') => return Vec::new(),
        _ if of_oracle.is_some() => ("", Vec::new()),
        Some((scheme, rest)) if !scheme.contains(char::is_whitespace) => {
            let authority = authority_in(rest);
            (authority, rest[authority.len()..].split(['?', '&', ';']).skip(1).collect())
        }
        _ if is_list_of_options(text) => ("", text.split([' ', ';']).collect()),
        _ => return Vec::new(),
    };
    let in_authority = authority.rsplit_once('@').and_then(|(login, _)| login.split_once(':')).map(|(_, value)| value);
    let options = options.into_iter().filter_map(|option| option.split_once('='));
    let in_options = options.filter(|(name, _)| is_secret_name(name)).map(|(_, value)| value);
    let span = |value: &str| {
        let start = value.as_ptr().addr() - text.as_ptr().addr();
        start..start + value.len()
    };
    in_authority
        .into_iter()
        .chain(of_oracle)
        .chain(in_options)
        .filter(|value| !value.is_empty() && !is_indirect(value))
        .map(span)
        .collect()
}

/// It ends at the first `/`, `?` or `;`, unless that is in a password that should have been encoded.
fn authority_in(rest: &str) -> &str {
    let end_from = |from: usize| rest[from..].find(['/', '?', ';']).map_or(rest.len(), |at| from + at);
    let plain = &rest[..end_from(0)];
    let is_port = |text: &str| text.contains("${") || text.bytes().all(|byte| byte.is_ascii_digit());
    let is_cut_short = !plain.contains(['@', '[']) && plain.rsplit_once(':').is_some_and(|(_, last)| !is_port(last));
    rest.find('@').filter(|_| is_cut_short).map_or(plain, |at| &rest[..end_from(at)])
}

/// Nothing but `name=value`s, of which one is a host. A query or a command has other words too.
fn is_list_of_options(text: &str) -> bool {
    let options = text.split([' ', ';']).filter(|option| !option.is_empty());
    let names: Option<Vec<_>> = options.map(|option| Some(option.split_once('=')?.0.to_ascii_lowercase())).collect();
    names.is_some_and(|names| names.iter().any(|name| name == "host" || name == "server"))
}

/// Reads the same before and after the passwords are sealed.
pub(super) fn without_passwords(text: &str) -> String {
    let mut text = text.to_owned();
    password_spans(&text).into_iter().rev().for_each(|span| text.replace_range(span, ""));
    text
}
