//! The secrets of local pipelines. Their files hold references, so that the folder can go into git.

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use base64::Engine as _;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use millrace_model::secrets::{self, Address, Slot, reference, referenced_id};
use millrace_model::{Catalog, Issue, Pipeline, codes};
use ring::rand::{SecureRandom, SystemRandom};
use serde::{Deserialize, Serialize};

use super::disk;
use crate::lock;

/// Tells this engine's references from a hub's.
const OWN: &str = "local-";
const UNKNOWN: &str = "This engine does not have the secret that this refers to. Enter it again.";
const MOVED: &str = "This secret was saved for another address, login or use than it now has. Enter it again.";

pub struct Vault {
    path: PathBuf,
    stored: Mutex<Stored>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Stored {
    /// Keeps a reader of the files from testing guesses against a reference.
    salt: String,
    /// None is ever dropped, since another branch of the folder may refer to it.
    secrets: BTreeMap<String, Secret>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Secret {
    address: Address,
    value: String,
}

impl Vault {
    pub(super) fn open(data_dir: &Path) -> io::Result<Self> {
        let path = data_dir.join("secrets.json");
        let mut stored: Stored = disk::load(&path)?;
        if stored.salt.is_empty() {
            stored.salt = random_text()?;
        }
        Ok(Self { path, stored: Mutex::new(stored) })
    }

    /// Stores the document's plain secrets, and gives it back with references in their place.
    pub(super) fn seal(&self, mut document: Pipeline, catalog: &Catalog) -> io::Result<Pipeline> {
        let (mut stored, mut plain) = (lock(&self.stored), HashMap::new());
        secrets::replace(&mut document, catalog, |Slot { value, address, .. }| {
            referenced_id(&value).is_none().then(|| {
                // The same text gives the same reference, so that saving again changes nothing.
                let id =
                    format!("{OWN}{}", &digest(serde_json::json!([stored.salt, address, value]).to_string())[..32]);
                plain.insert(id.clone(), value);
                reference(&id)
            })
        });
        if !plain.is_empty() {
            let mut changed = stored.clone();
            // A run reads addresses from the sealed document, so those are the ones to file.
            for Slot { value, address, .. } in secrets::slots(&document, catalog) {
                let found = referenced_id(&value).and_then(|id| plain.remove_entry(id));
                changed.secrets.extend(found.map(|(id, value)| (id, Secret { address, value })));
            }
            disk::store(&self.path, &changed)?;
            *stored = changed;
        }
        Ok(document)
    }

    /// None unless the slot holds one of this engine's references.
    pub fn reveal(&self, slot: &Slot) -> Option<Result<String, Issue>> {
        let id = referenced_id(&slot.value).filter(|id| id.starts_with(OWN))?;
        let message = match lock(&self.stored).secrets.get(id) {
            Some(secret) if secret.address == slot.address => return Some(Ok(secret.value.clone())),
            Some(_) => MOVED,
            None => UNKNOWN,
        };
        Some(Err(Issue { stage: slot.stage.clone(), ..Issue::new(codes::BAD_VALUE, message).at_field(&slot.field) }))
    }

    /// The document with this engine's secrets in plain text, and an issue for each that it lacks. A hub's references stay.
    pub(super) fn unseal(&self, mut document: Pipeline, catalog: &Catalog) -> (Pipeline, Vec<Issue>) {
        let (mut values, mut issues) = (HashMap::new(), Vec::new());
        for slot in secrets::slots(&document, catalog) {
            match self.reveal(&slot) {
                Some(Ok(value)) => drop(values.insert(slot.value, value)),
                Some(Err(issue)) => issues.push(issue),
                None => {}
            }
        }
        secrets::replace(&mut document, catalog, |slot| values.get(&slot.value).cloned());
        (document, issues)
    }
}

/// SHA-256, in hexadecimal.
pub(super) fn digest(content: impl AsRef<[u8]>) -> String {
    let digest = ring::digest::digest(&ring::digest::SHA256, content.as_ref());
    digest.as_ref().iter().map(|byte| format!("{byte:02x}")).collect::<Vec<_>>().concat()
}

/// 256 bits that nobody can guess. It starts with a letter, so that it never looks like a flag.
pub(super) fn random_text() -> io::Result<String> {
    let mut bytes = [0; 32];
    SystemRandom::new().fill(&mut bytes).map_err(|_| io::Error::other("the system gives no random numbers"))?;
    Ok(format!("e{}", URL_SAFE_NO_PAD.encode(bytes)))
}
