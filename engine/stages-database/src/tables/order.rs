//! Tables in the order of their foreign keys.

use std::collections::{BTreeMap, BTreeSet};

use millrace_stage::SettingError;

use super::source::qualified;
use crate::Listed;
use crate::read::Trouble;

/// Each reference is a child's schema and name, and then its parent's.
pub fn parents_first(
    mut left: Vec<(usize, Listed)>,
    references: &[Vec<String>],
) -> Result<Vec<(usize, Listed)>, Trouble> {
    let mut parents: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for reference in references.iter().filter(|reference| reference[..2] != reference[2..]) {
        parents
            .entry(qualified(&reference[0], &reference[1]))
            .or_default()
            .push(qualified(&reference[2], &reference[3]));
    }
    let name = |(_, listed): &(usize, Listed)| qualified(&listed.schema, &listed.name);
    let mut ordered = Vec::new();
    while !left.is_empty() {
        let waiting: BTreeSet<_> = left.iter().map(name).collect();
        let is_ready =
            |it: &mut _| parents.get(&name(it)).is_none_or(|all| all.iter().all(|parent| !waiting.contains(parent)));
        ordered.extend(left.extract_if(.., is_ready));
        if left.len() == waiting.len() {
            let message =
                format!("Foreign keys form a circle, which {} is in or behind. Choose another order.", name(&left[0]));
            return Err(SettingError::new("order", message).with_code("JDBC_68").into());
        }
    }
    Ok(ordered)
}
