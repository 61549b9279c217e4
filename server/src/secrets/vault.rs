//! Swapping a document's secrets for references, and references back for secrets.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use millrace_model::secrets::{self, Address, Slot, reference, referenced_id};
use millrace_model::{Issue, Pipeline, Verdict, codes};
use sea_orm::ActiveValue::Set;
use sea_orm::{ColumnTrait, IntoActiveModel, QueryFilter};

use super::entities::{hold, secret};
use super::usable::{UNKNOWN, usable};
use crate::error::{Error, Result};
use crate::keys::{self, Keys};
use crate::store::{Tx, new_id};
use crate::{SystemEngine, connections};

const MOVED: &str =
    "This secret was saved for another address than it would now go to, or another script. Enter it again.";

#[derive(Clone)]
pub struct Vault {
    keys: Arc<Keys>,
    system: Arc<dyn SystemEngine>,
}

impl Vault {
    pub fn new(keys: Arc<Keys>, system: Arc<dyn SystemEngine>) -> Self {
        Self { keys, system }
    }

    /// Stores the document's plain secrets, and gives it back with references in their place.
    pub async fn seal(&self, tx: &Tx, mut document: Pipeline) -> Result<Pipeline> {
        if let Some(excess) = document.excess() {
            return Err(Error::too_large(excess).at("stages"));
        }
        let user = tx.user()?;
        let mut plain = HashMap::new();
        secrets::replace(&mut document, self.system.catalog(), |slot| {
            referenced_id(&slot.value).is_none().then(|| {
                // Saving the same text again gives the same reference, so autosave adds no rows. The user is part
                // of it so that nobody else can test a guess by comparing references.
                let id = self.keys.fingerprint(["secret", &user, &digest(&slot.address), &slot.value]);
                plain.insert(id.clone(), slot.value);
                reference(&id)
            })
        });
        if !plain.is_empty() {
            // An engine reads addresses from the sealed document, so those are the ones to file.
            for (id, slot) in self.references(&document) {
                if let Some(value) = plain.remove(&id) {
                    self.store(tx, id, &slot.address, &value).await?;
                }
            }
        }
        Ok(document)
    }

    /// Keeps the secrets that the document refers to for as long as `holder` does, and lets go of its others. They are
    /// then shared as `thing` is, so only those that the acting user may use are taken on.
    pub async fn hold(&self, tx: &Tx, thing: &str, holder: &str, document: &Pipeline) -> Result<()> {
        let referred: BTreeSet<_> = self.references(document).into_iter().map(|(id, _)| id).collect();
        let held = let_go(tx, holder, &referred).await?;
        for secret in usable(tx, tx.rights().await?, referred.difference(&held).cloned().collect()).await? {
            let (holder_id, thing_id) = (holder.to_owned(), thing.to_owned());
            let row = hold::Model { holder_id, secret_id: secret.id, organization_id: tx.organization(), thing_id };
            tx.insert(row.into_active_model()).await?;
        }
        Ok(())
    }

    pub async fn release(&self, tx: &Tx, holder: &str) -> Result<()> {
        let_go(tx, holder, &BTreeSet::new()).await.map(drop)
    }

    /// Implicit validation of a sealed document, with an issue for each reference that no engine could redeem.
    pub async fn validate(&self, tx: &Tx, document: &Pipeline) -> Result<Verdict> {
        let mut verdict = millrace_model::validate(document, self.system.catalog());
        verdict.issues.extend(self.unredeemable(tx, document).await?);
        verdict.issues.extend(connections::unusable(tx, document, self.system.catalog()).await?);
        Ok(verdict)
    }

    /// An issue for each reference to a secret that no engine could redeem.
    pub async fn unredeemable(&self, tx: &Tx, document: &Pipeline) -> Result<Vec<Issue>> {
        let mut issues = Vec::new();
        let references = self.references(document);
        let usable = usable(tx, tx.rights().await?, references.iter().map(|(id, _)| id.clone()).collect()).await?;
        for (id, slot) in references {
            let message = match usable.iter().find(|row| row.id == id) {
                Some(row) if row.address == digest(&slot.address) => continue,
                Some(_) => MOVED,
                None => UNKNOWN,
            };
            issues.push(Issue { stage: slot.stage, ..Issue::new(codes::BAD_VALUE, message).at_field(slot.field) });
        }
        Ok(issues)
    }

    /// The document with its secrets in plain text. The caller answers for who gets it.
    pub async fn open(&self, tx: &Tx, mut document: Pipeline) -> Result<Pipeline> {
        let mut values = HashMap::new();
        for (id, slot) in self.references(&document) {
            values.insert(slot.value, self.reveal(tx, &id, &slot.address).await?);
        }
        secrets::replace(&mut document, self.system.catalog(), |slot| values.get(&slot.value).cloned());
        Ok(document)
    }

    /// Seals a secret that is in no document, in place of any that `holder` had, and gives its id.
    pub async fn keep(&self, tx: &Tx, holder: &str, address: &Address, value: &str) -> Result<String> {
        self.release(tx, holder).await?;
        let (id, holder_id, thing_id) = (new_id(), holder.to_owned(), holder.to_owned());
        self.store(tx, id.clone(), address, value).await?;
        let row = hold::Model { holder_id, secret_id: id.clone(), organization_id: tx.organization(), thing_id };
        tx.insert(row.into_active_model()).await.map(|()| id)
    }

    pub(super) fn is_referred_to(&self, id: &str, address: &Address, document: &Pipeline) -> bool {
        self.references(document).iter().any(|(referred, slot)| referred == id && slot.address == *address)
    }

    pub async fn reveal(&self, tx: &Tx, id: &str, address: &Address) -> Result<String> {
        let row = tx.get(secret::Entity, id).await?.ok_or_else(|| Error::forbidden(UNKNOWN))?;
        if row.address != digest(address) {
            return Err(Error::forbidden(MOVED));
        }
        let value = self.keys.unseal(&row.sealed, &context(&tx.actor.organization, id, &row.address));
        value.ok_or_else(|| Error::internal(format!("the secret {id} does not open with this hub's key")))
    }

    async fn store(&self, tx: &Tx, id: String, address: &Address, value: &str) -> Result<()> {
        if touch(tx, &id).await? {
            return Ok(());
        }
        let address = digest(address);
        let sealed = self.keys.seal(value, &context(&tx.actor.organization, &id, &address))?;
        let (organization_id, key_id, typed_by) = (tx.organization(), self.keys.id.clone(), tx.user()?);
        let row = secret::Model { id, organization_id, key_id, address, sealed, typed_by, touched_at: tx.now };
        tx.insert(row.into_active_model()).await
    }

    fn references(&self, document: &Pipeline) -> Vec<(String, Slot)> {
        let slots = secrets::slots(document, self.system.catalog()).into_iter();
        slots.filter_map(|slot| Some((referenced_id(&slot.value)?.to_owned(), slot))).collect()
    }
}

/// Addresses are no secret, so this needs no key and outlasts a rotation.
fn digest(address: &Address) -> String {
    keys::hash(&serde_json::json!(address).to_string())
}

/// Binds a sealed value to its row, so that editing the database cannot send it elsewhere.
pub(super) fn context(organization: &str, id: &str, address: &str) -> String {
    format!("{organization} {id} {address}")
}

/// Restarts the secret's grace period, and tells whether there is such a secret.
async fn touch(tx: &Tx, id: &str) -> Result<bool> {
    let values = secret::ActiveModel { touched_at: Set(tx.now), ..Default::default() };
    Ok(tx.update(id, values).exec(tx).await?.rows_affected > 0)
}

/// Lets go of all but `kept`, and tells what was held before.
async fn let_go(tx: &Tx, holder: &str, kept: &BTreeSet<String>) -> Result<BTreeSet<String>> {
    let of_holder = || hold::Column::HolderId.eq(holder);
    let rows = tx.find(hold::Entity).filter(of_holder()).all(tx).await?;
    let held: BTreeSet<_> = rows.into_iter().map(|row| row.secret_id).collect();
    for id in held.difference(kept) {
        tx.delete_all(hold::Entity).filter(of_holder()).filter(hold::Column::SecretId.eq(id)).exec(tx).await?;
        touch(tx, id).await?;
    }
    Ok(held)
}
