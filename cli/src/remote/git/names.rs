//! Where each thing's files are. A name may be any text, and a file's name must suit every file system.

use std::collections::{BTreeMap, HashSet};

use millrace_model::testing::TEST_SUFFIX;
use millrace_protocol::estate::{EstateKey, EstateKind};

pub const SUFFIX: &str = ".yaml";
/// Beside a pipeline: what the hub knows of it that its document does not say.
pub const HUB_SUFFIX: &str = ".hub.yaml";
pub const VERSIONS: &str = "versions";
/// With four bytes for each, and all that follows, a file's name stays under 255.
const MAX_SLUG_CHARS: usize = 48;
/// Windows keeps these for devices, with or without a digit.
const DEVICES: [&str; 6] = ["aux", "com", "con", "lpt", "nul", "prn"];

/// Each thing's path within the folder, without a suffix.
pub type Stems = BTreeMap<EstateKey, String>;

pub fn folder_of(kind: EstateKind) -> String {
    format!("{}s", kind.noun())
}

/// The path without its suffix, and that suffix.
pub fn split(path: &str) -> (&str, &'static str) {
    let found = [TEST_SUFFIX, HUB_SUFFIX, SUFFIX].into_iter().find_map(|end| Some((path.strip_suffix(end)?, end)));
    found.unwrap_or((path, ""))
}

/// `orders~2` is the second of its name.
pub fn namesake(stem: &str) -> u32 {
    stem.rsplit_once('~').and_then(|(_, number)| number.parse().ok()).unwrap_or(1)
}

pub fn slug(name: &str) -> String {
    let name = name.to_lowercase();
    let words: Vec<_> = name.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let slug: String = words.join("-").chars().take(MAX_SLUG_CHARS).collect();
    let is_device = DEVICES.contains(&slug.trim_end_matches(char::is_numeric));
    if slug.is_empty() || is_device { format!("{slug}_") } else { slug.trim_end_matches('-').to_owned() }
}

/// A thing keeps the stem that it `has`. The others get their slugs, with a digest where that alone would not tell
/// them from one another or from the stems that are `taken`.
pub fn stems(keys: &[EstateKey], has: &Stems, taken: &[&str]) -> Stems {
    let plain = |key: &EstateKey| format!("{}/{}", folder_of(key.kind), slug(&key.name));
    let mut names = BTreeMap::<_, HashSet<_>>::new();
    for key in keys {
        names.entry(fold(&plain(key))).or_default().insert(&key.name);
    }
    let kept = keys.iter().filter_map(|key| has.get(key)).map(String::as_str);
    let taken: HashSet<_> = kept.chain(taken.iter().copied()).map(fold).collect();
    let fresh = |key: &EstateKey| {
        let (plain, number) = (plain(key), if key.namesake > 1 { format!("~{}", key.namesake) } else { String::new() });
        match names[&fold(&plain)].len() == 1 && !taken.contains(&fold(&format!("{plain}{number}"))) {
            true => format!("{plain}{number}"),
            false => format!("{plain}_{:08x}{number}", digest(&key.name)),
        }
    };
    keys.iter().map(|key| (key.clone(), has.get(key).cloned().unwrap_or_else(|| fresh(key)))).collect()
}

/// Some file systems ignore case, by which `σ` and `ς` are the same.
fn fold(stem: &str) -> String {
    stem.to_uppercase()
}

/// FNV-1a, which unlike the standard library's hash is the same in every release.
pub fn digest(text: &str) -> u32 {
    text.bytes().fold(0x811c_9dc5, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}
