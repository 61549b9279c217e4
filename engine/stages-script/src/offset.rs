//! How far an origin's script has got.

use std::collections::BTreeMap;

use millrace_stage::{Json, StageError, Upload, json};
use serde::{Deserialize, Serialize};

/// It travels with every checkpoint.
const MOST_BYTES: usize = 1024 * 1024;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Offset {
    /// What the script sees as `sdc.lastOffsets`.
    pub entities: BTreeMap<String, String>,
    /// Rises with each batch, so that a commit tells which ones it covers.
    #[serde(default)]
    pub serial: u64,
}

impl Offset {
    pub fn read(json: &Json) -> Result<Self, String> {
        let example = r#"{"entities": {"orders": "1042"}}"#;
        Self::deserialize(json).map_err(|_| format!("A script's offset has text for each entity, as in {example}."))
    }

    pub fn accept(upload: Upload) -> Result<Json, String> {
        let offset = match upload {
            Upload::Own(json) => Self::read(json)?,
            Upload::StreamSets(entities) => {
                Self { entities: entities.into_iter().map(|(name, at)| (name.into(), at.into())).collect(), serial: 0 }
            }
        };
        Ok(json!(offset))
    }

    /// Tells whether that is a change. No offset forgets the entity.
    pub fn set(&mut self, entity: String, offset: Option<String>) -> Result<bool, StageError> {
        if self.entities.get(&entity) == offset.as_ref() {
            return Ok(false);
        }
        match offset {
            Some(offset) => self.entities.insert(entity, offset),
            None => self.entities.remove(&entity),
        };
        if self.entities.iter().map(|(name, at)| name.len() + at.len()).sum::<usize>() > MOST_BYTES {
            let remedy = "Have it forget the entities that it is done with, by giving them a null offset.";
            return Err(StageError::new("SCRIPTING_10", format!("The script's offsets take more than 1 MB. {remedy}")));
        }
        Ok(true)
    }
}
