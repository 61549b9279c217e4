//! Functions that read what the engine's operator has provided. With constant arguments they read once, at the start.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Read};
use std::path::{Component, Path};

use millrace_model::secrets::CREDENTIAL_PREFIX;

use crate::expression::coerce::MAX_TEXT_LENGTH;
use crate::expression::{Evaluated, Frame, fail};
use crate::java;

const PROPERTIES: &str = "runtime.properties";

functions! { frame;
    Nothing {
        /// A value from `runtime.properties` in the engine's resources folder.
        "runtime:conf"(name: text) => property(&name, frame)?;
        /// The text of a file in the engine's resources folder, trimmed. If `owner_only`, the file must be private.
        "runtime:loadResource"(file: text, owner_only: boolean) =>
            resource(&file, owner_only, frame)?.as_deref().map(java::trim);
        /// The text of a file in the engine's resources folder, as it is.
        "runtime:loadResourceRaw"(file: text, owner_only: boolean) => resource(&file, owner_only, frame)?;
        /// In a secret setting, the credential that the engine's operator has listed under this name. Store and group
        /// are not looked at.
        "credential:get"(store: text, group: text, name: text) => credential([&store, &group], &name);
        /// The path of the engine's resources folder.
        "runtime:resourcesDirPath"() => folder(frame)?.to_string_lossy().into_owned();
    }
}

/// No expression ever holds the value itself, so none can put it in a record or an error.
fn credential(_store_and_group: [&str; 2], name: &str) -> String {
    format!("{CREDENTIAL_PREFIX}{name}")
}

fn folder<'a>(frame: &Frame<'a>) -> Evaluated<&'a Path> {
    frame.environment.facts.resources_dir.as_deref().map_or_else(|| fail("Only an engine has resources"), Ok)
}

fn property(name: &str, frame: &Frame) -> Evaluated<String> {
    // Java reads these files as Latin-1, and most editors save UTF-8.
    let latin_1 = |error: std::string::FromUtf8Error| error.as_bytes().iter().copied().map(char::from).collect();
    let text = String::from_utf8(read(PROPERTIES, false, frame)?.unwrap_or_default()).unwrap_or_else(latin_1);
    let file = folder(frame)?.join(PROPERTIES);
    match java::property(&text, name) {
        Some(value) if ["${file(", "${env(", "${exec("].iter().any(|call| value.starts_with(call)) => fail(format!(
            "The property {name} in {} refers to a file, a variable or a command. Write the value itself",
            file.display()
        )),
        Some(value) => Ok(value),
        None => fail(format!("There is no property named {name}. Add it to {}", file.display())),
    }
}

/// Data Collector gives null for a file that is not there, and replaces bytes that are not UTF-8.
fn resource(name: &str, owner_only: bool, frame: &Frame) -> Evaluated<Option<String>> {
    match read(name, owner_only, frame)? {
        bytes if frame.environment.lenient => Ok(bytes.map(|bytes| String::from_utf8_lossy(&bytes).into_owned())),
        Some(bytes) => match String::from_utf8(bytes) {
            Ok(text) => Ok(Some(text.trim_start_matches('\u{feff}').to_owned())),
            Err(_) => fail(format!("The resource {name} is not UTF-8 text. Save it as that")),
        },
        None => fail(format!("There is no resource named {name}. Put the file in {}", folder(frame)?.display())),
    }
}

fn read(name: &str, owner_only: bool, frame: &Frame) -> Evaluated<Option<Vec<u8>>> {
    match read_inside(folder(frame)?, Path::new(name.trim_start_matches('/')), owner_only) {
        Ok(bytes) => Ok(Some(bytes)),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => fail(format!("Cannot read the resource {name}: {error}")),
    }
}

fn read_inside(folder: &Path, name: &Path, owner_only: bool) -> io::Result<Vec<u8>> {
    let outside = || io::Error::other("it is outside the resources folder. Move it there");
    // Judged by the name first, so that the answer tells nothing of what exists outside.
    if !name.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
        return Err(outside());
    }
    let path = fs::canonicalize(folder.join(name))?;
    if !path.starts_with(fs::canonicalize(folder)?) {
        return Err(outside());
    }
    let metadata = fs::metadata(&path)?;
    if !metadata.is_file() {
        return Err(ErrorKind::NotFound.into());
    }
    if owner_only && !is_private(&metadata) {
        return Err(io::Error::other("others than its owner can read or write it. Run `chmod 600` on it"));
    }
    let mut bytes = Vec::new();
    if metadata.len() > MAX_TEXT_LENGTH as u64 {
        return Err(io::Error::other(format!("it is over {} MiB", MAX_TEXT_LENGTH >> 20)));
    }
    File::open(path)?.take(MAX_TEXT_LENGTH as u64).read_to_end(&mut bytes)?;
    Ok(bytes)
}

#[cfg(unix)]
fn is_private(metadata: &Metadata) -> bool {
    std::os::unix::fs::MetadataExt::mode(metadata) & 0o066 == 0
}

/// Without Unix permissions, nothing shows that a file is private.
#[cfg(not(unix))]
fn is_private(_: &Metadata) -> bool {
    false
}
