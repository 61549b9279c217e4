//! A cursor, as a checkpoint holds it.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Offset {
    /// Every row up to this value has been read. The values of several columns are joined as in a [row](crate::Row).
    pub after: Option<String>,
    /// Digests of the later rows that have been read, in 16 hexadecimal digits each.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub seen: String,
}

impl Offset {
    pub fn after(value: &str) -> Self {
        let mut after = String::new();
        crate::row::push_text(value, &mut after);
        Self { after: Some(after), seen: String::new() }
    }
}
