//! Which of the items that came is which of those that were expected.

/// The index of an expected item and that of an actual one. One that has no partner is missing, or not expected.
pub type Pair = (Option<usize>, Option<usize>);

/// The pairs that do not fit. Where one list is the longer, its first misfits are taken to have no partner.
pub fn in_order(expected: usize, actual: usize, fits: impl Fn(usize, usize) -> bool) -> Vec<Pair> {
    let (mut misfits, mut e, mut a) = (Vec::new(), 0, 0);
    while e < expected || a < actual {
        let (has_expected, has_actual) = (expected - e >= actual - a, actual - a >= expected - e);
        if e < expected && a < actual && fits(e, a) {
            (e, a) = (e + 1, a + 1);
        } else {
            misfits.push((has_expected.then_some(e), has_actual.then_some(a)));
            (e, a) = (e + usize::from(has_expected), a + usize::from(has_actual));
        }
    }
    misfits
}

/// What is left when as many as possible have a partner that fits. It takes time for each pair.
pub fn in_any_order(expected: usize, actual: usize, fits: impl Fn(usize, usize) -> bool) -> Vec<Pair> {
    let candidates: Vec<Vec<_>> = (0..expected).map(|e| (0..actual).filter(|&a| fits(e, a)).collect()).collect();
    let mut partners = vec![None; actual];
    let missing: Vec<_> =
        (0..expected).filter(|&e| !place(e, &candidates, &mut partners, &mut vec![false; actual])).collect();
    let surplus = (0..actual).filter(|&a| partners[a].is_none());
    missing.into_iter().map(|e| (Some(e), None)).chain(surplus.map(|a| (None, Some(a)))).collect()
}

/// One item can fit several, so an earlier one may have to move on to make room.
fn place(e: usize, candidates: &[Vec<usize>], partners: &mut [Option<usize>], tried: &mut [bool]) -> bool {
    let free = candidates[e].iter().find(|&&a| partners[a].is_none());
    let found = free.or_else(|| {
        candidates[e].iter().find(|&&a| {
            !std::mem::replace(&mut tried[a], true)
                && partners[a].is_some_and(|other| place(other, candidates, partners, tried))
        })
    });
    found.map(|&a| partners[a] = Some(e)).is_some()
}
