//! Version numbers.
//!
//! Numbers form lines: `1`, `2`, `3` is one, and `2.1`, `2.2` another. Editing the last version of a line continues
//! that line, and editing any other continues the line that branches from it.

use std::collections::BTreeMap;

use sea_orm::{ColumnTrait, QueryFilter, QuerySelect};
use serde::{Deserialize, Serialize};

use super::entities::{pipeline, version};
use crate::error::Result;
use crate::store::{Tx, decode};

/// How far each line has counted, by its prefix: `""` or `"2."`. It outlives versions, so no number comes twice.
#[derive(Default, Serialize, Deserialize)]
pub struct Numbering(BTreeMap<String, u64>);

/// The number that an edit of the version `base` would be published under, and the numbering after that.
pub async fn next(tx: &Tx, row: &pipeline::Model, base: Option<&str>) -> Result<(String, Numbering)> {
    let versions = tx.find(version::Entity).filter(version::Column::PipelineId.eq(&row.id));
    let existing: Vec<String> = versions.select_only().column(version::Column::Number).into_tuple().all(tx).await?;
    let line = base.map(|base| line_after(base, &existing)).unwrap_or_default();
    let mut numbering: Numbering = decode(&row.numbering)?;
    let count = numbering.0.entry(line.clone()).or_default();
    *count += 1;
    Ok((format!("{line}{count}"), numbering))
}

fn line_after(base: &str, existing: &[String]) -> String {
    let (line, place) = split(base);
    let is_followed = existing.iter().map(|number| split(number)).any(|other| other.0 == line && other.1 > place);
    if is_followed { format!("{base}.") } else { line.to_owned() }
}

/// A number's line, and its place there.
fn split(number: &str) -> (&str, u64) {
    let (line, place) = number.split_at(number.rfind('.').map_or(0, |dot| dot + 1));
    (line, place.parse().unwrap_or_default())
}
