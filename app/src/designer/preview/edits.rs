//! What the author has changed in previewed records.
//!
//! An edit names only the fields that were changed, and is laid over a stage's output on every run. So the stage's
//! settings, and edits further up, go on acting on the rest of the record.

use std::collections::HashMap;

use indexmap::IndexMap;
use millrace_model::path::{self, Segment};
use millrace_protocol::{RecordView, StagePreview};
use serde_json::Value;

use super::lines::is_container;

/// One record among a stage's outputs, whichever of them it takes.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct RecordKey {
    /// As in the expanded pipeline.
    pub stage: String,
    id: String,
    /// How many records with the same id come before it.
    nth: usize,
}

impl RecordKey {
    /// The key of each record in a stage's outputs, in their order.
    pub fn all(stage: &str, seen: &StagePreview) -> Vec<Self> {
        let mut met = HashMap::<&str, usize>::new();
        let mut keys = Vec::new();
        for record in seen.outputs.iter().flatten() {
            let count = met.entry(&record.id).or_default();
            keys.push(Self { stage: stage.to_owned(), id: record.id.clone(), nth: *count });
            *count += 1;
        }
        keys
    }
}

#[derive(Clone, Default, PartialEq)]
pub struct Edit {
    /// Values and their types, by path.
    pub fields: IndexMap<String, (Value, String)>,
    /// None removes an attribute.
    pub attributes: IndexMap<String, Option<String>>,
}

impl Edit {
    /// A field that the record no longer has, or that has become a map or a list, is passed over.
    pub fn apply(&self, record: &mut RecordView) {
        for (path, (value, type_name)) in &self.fields {
            if let Some(field) = field_at(&mut record.value, path).filter(|field| !is_container(field)) {
                field.clone_from(value);
                record.types.insert(path.clone(), type_name.clone());
            }
        }
        for (name, value) in &self.attributes {
            match value {
                Some(value) => record.attributes.insert(name.clone(), value.clone()),
                None => record.attributes.shift_remove(name),
            };
        }
    }
}

#[derive(Clone, Default, PartialEq)]
pub struct Edits(IndexMap<RecordKey, Edit>);

impl Edits {
    pub fn add(&mut self, key: RecordKey, edit: Edit) {
        if edit != Edit::default() {
            let known = self.0.entry(key).or_default();
            known.fields.extend(edit.fields);
            known.attributes.extend(edit.attributes);
        }
    }

    pub fn of(&self, key: &RecordKey) -> Option<&Edit> {
        self.0.get(key)
    }

    /// How many records are edited.
    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn touch(&self, stage: &str) -> bool {
        self.0.keys().any(|key| key.stage == stage)
    }

    pub fn apply(&self, stage: &str, seen: &mut StagePreview) {
        for (key, record) in RecordKey::all(stage, seen).iter().zip(seen.outputs.iter_mut().flatten()) {
            self.of(key).into_iter().for_each(|edit| edit.apply(record));
        }
    }
}

fn field_at<'a>(root: &'a mut Value, path: &str) -> Option<&'a mut Value> {
    path::parse(path).ok()?.into_iter().try_fold(root, |parent, segment| match segment {
        Segment::Key(name) => parent.get_mut(name),
        Segment::Index(at) => parent.get_mut(at),
        Segment::AnyIndex | Segment::AnyDigit | Segment::Filter(_) => None,
    })
}
