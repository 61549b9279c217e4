//! Telling which name was meant.

/// The known name that is the fewest slips away, if it is near enough to have been meant. Case does not count.
pub fn closest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    // No real name is so long, and the time to compare two grows with the product of their lengths.
    let written = Some(name).filter(|name| name.len() <= 100)?.to_lowercase();
    let length = written.chars().count();
    let most_slips = (length / 3).min(3);
    let plausible = known.into_iter().filter(|known| *known != name && known.len().abs_diff(written.len()) <= 3);
    let slips = plausible.map(|known| (strsim::damerau_levenshtein(&known.to_lowercase(), &written), known));
    slips.filter(|(slips, _)| *slips <= most_slips).min_by_key(|(slips, _)| *slips).map(|(_, known)| known)
}

/// The sentence that suggests the [`closest`] name.
pub fn did_you_mean<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<String> {
    closest(name, known).map(|meant| format!("Did you mean `{meant}`?"))
}
