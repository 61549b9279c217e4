//! Unsaved edits in the browser's storage, from which they come back after a reload or a closed tab.
//!
//! Each tab writes under a key of its own, so that two which are both cut off do not overwrite each other.

use leptos::prelude::*;
use millrace_model::secrets::{self, LEFT_OUT};
use millrace_model::{Catalog, Pipeline};
use millrace_protocol::PipelineDetail;
use web_sys::Storage;

use crate::kit::now_ms;
use crate::people::Me;

#[derive(Clone)]
pub struct Stash {
    /// Starts the keys of this user's edits to this pipeline.
    prefix: String,
    key: String,
    /// False while there is nothing to keep, and where storage is full or forbidden.
    pub holds_edits: ArcRwSignal<bool>,
    /// Whether this draft began with another page's edits.
    pub was_recovered: ArcStoredValue<bool>,
}

impl Stash {
    pub fn new(pipeline: &str) -> Self {
        let prefix = format!("unsaved/{}/{pipeline}/", Me::expect().0.read_untracked().id);
        let key = format!("{prefix}{}/{}", now_ms(), js_sys::Math::random());
        Self { prefix, key, holds_edits: ArcRwSignal::default(), was_recovered: ArcStoredValue::default() }
    }

    /// Claims the edits that the latest other page left: what they were made on, and the edited document.
    pub fn take_over(&self) -> Option<(PipelineDetail, Pipeline)> {
        let storage = storage()?;
        let (key, text, edits) = self.keys(&storage).into_iter().rev().find_map(|key| {
            let text = storage.get_item(&key).ok()??;
            let edits = serde_json::from_str(&text).ok()?;
            Some((key, text, edits))
        })?;
        storage.remove_item(&key).ok()?;
        self.write(&text);
        self.was_recovered.set_value(true);
        Some(edits)
    }

    /// A secret that was typed but not yet sent is replaced by a mark, which validation leads the author to.
    pub fn keep(&self, base: PipelineDetail, mut document: Pipeline, catalog: &Catalog) {
        secrets::replace(&mut document, catalog, |slot| {
            secrets::referenced_id(&slot.value).is_none().then(|| LEFT_OUT.to_owned())
        });
        self.write(&serde_json::to_string(&(base, document)).expect("documents have only text keys"));
    }

    pub fn forget(&self) {
        let _ = storage().map(|storage| storage.remove_item(&self.key));
        self.holds_edits.set(false);
    }

    /// Also what other pages left.
    pub fn forget_all(&self) {
        if let Some(storage) = storage() {
            self.keys(&storage).iter().for_each(|key| drop(storage.remove_item(key)));
        }
    }

    fn write(&self, text: &str) {
        self.holds_edits.set(storage().is_some_and(|storage| storage.set_item(&self.key, text).is_ok()));
    }

    /// Oldest first.
    fn keys(&self, storage: &Storage) -> Vec<String> {
        let keys = (0..storage.length().unwrap_or(0)).filter_map(|at| storage.key(at).ok()?);
        let mut keys: Vec<_> = keys.filter(|key| key.starts_with(&self.prefix)).collect();
        keys.sort();
        keys
    }
}

fn storage() -> Option<Storage> {
    window().local_storage().ok()?
}
