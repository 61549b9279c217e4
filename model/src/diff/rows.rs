//! Which row of a table became which. Rows have no ids, so they are known by their cells and their order.

use serde_json::Value;

/// Past this many pairs to weigh, rows are matched by position alone.
const MAX_PAIRS: usize = 250_000;
/// Outweighs any number of rows that merely share some cells.
const EQUAL: u64 = 1 << 32;

/// For each old row, the index of the new row that it became. The indices rise.
pub(crate) fn partners(old: &[Value], new: &[Value]) -> Vec<Option<usize>> {
    let head = old.iter().zip(new).take_while(|(old, new)| old == new).count();
    let ends = old[head..].iter().rev().zip(new[head..].iter().rev());
    let tail = ends.take_while(|(old, new)| old == new).count();
    let middle = most_alike(&old[head..old.len() - tail], &new[head..new.len() - tail]);
    let mut partners: Vec<_> = (0..head)
        .map(Some)
        .chain(middle.into_iter().map(|partner| partner.map(|at| at + head)))
        .chain((new.len() - tail..new.len()).map(Some))
        .collect();
    pair_rewritten(&mut partners, new.len());
    partners
}

/// The longest common subsequence, weighted by likeness.
fn most_alike(old: &[Value], new: &[Value]) -> Vec<Option<usize>> {
    if old.len().saturating_mul(new.len()) > MAX_PAIRS {
        return (0..old.len()).map(|at| (at < new.len()).then_some(at)).collect();
    }
    // `best[i][j]` is the most likeness that the rows from `i` and from `j` on can give.
    let mut best = vec![vec![0; new.len() + 1]; old.len() + 1];
    for i in (0..old.len()).rev() {
        for j in (0..new.len()).rev() {
            best[i][j] = (best[i + 1][j + 1] + likeness(&old[i], &new[j])).max(best[i + 1][j]).max(best[i][j + 1]);
        }
    }
    let (mut partners, mut i, mut j) = (vec![None; old.len()], 0, 0);
    while i < old.len() && j < new.len() {
        let likeness = likeness(&old[i], &new[j]);
        if likeness > 0 && best[i][j] == best[i + 1][j + 1] + likeness {
            partners[i] = Some(j);
            (i, j) = (i + 1, j + 1);
        } else if best[i][j] == best[i + 1][j] {
            i += 1;
        } else {
            j += 1;
        }
    }
    partners
}

fn likeness(old: &Value, new: &Value) -> u64 {
    match (old, new) {
        _ if old == new => EQUAL,
        (Value::Object(old), Value::Object(new)) => {
            old.iter().filter(|(name, cell)| new.get(*name) == Some(cell)).count() as u64
        }
        _ => 0,
    }
}

/// Where as many rows came as went between two matches, each was rewritten in place.
fn pair_rewritten(partners: &mut [Option<usize>], new_count: usize) {
    let (mut old_start, mut new_start) = (0, 0);
    for old_end in 0..=partners.len() {
        let Some(new_end) = partners.get(old_end).copied().unwrap_or(Some(new_count)) else { continue };
        if old_end - old_start == new_end - new_start {
            partners[old_start..old_end].iter_mut().zip(new_start..).for_each(|(partner, at)| *partner = Some(at));
        }
        (old_start, new_start) = (old_end + 1, new_end + 1);
    }
}
