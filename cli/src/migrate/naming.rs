//! Names that no two things share.

use std::collections::HashMap;

use millrace_model::{Pipeline, PipelineKind};
use millrace_server::MAX_NAME_CHARS;
use serde_json::json;

use super::convert::Converted;
use super::limits::line;

const MAX_VARIABLE_CHARS: usize = 50;

/// For each name that is taken, in lower case, the last number that was put after it.
#[derive(Default)]
pub struct Names(HashMap<String, usize>);

impl Names {
    pub fn reserve(&mut self, name: &str) {
        self.0.entry(name.to_lowercase()).or_insert(1);
    }

    /// The name itself if it is free, and else one such as `Orders (2)`.
    pub fn claim(&mut self, name: &str) -> String {
        self.first_free(&line(name, MAX_NAME_CHARS), |name, number| {
            let suffix = format!(" ({number})");
            line(name, MAX_NAME_CHARS - suffix.len()) + &suffix
        })
    }

    /// An environment variable, as `ORDERS_PASSWORD` for the place `stages.load.settings.password` of “Orders”.
    pub fn variable(&mut self, owner: &str, place: &str) -> String {
        let shouted = |text: &str| {
            let words = text.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
            words.collect::<Vec<_>>().join("_").to_ascii_uppercase()
        };
        let setting = shouted(place.rsplit('.').next().unwrap_or(place));
        let mut owner = shouted(owner.trim_start_matches(|letter: char| !letter.is_ascii_alphabetic()));
        if owner.len() + setting.len() > MAX_VARIABLE_CHARS {
            owner.truncate(owner[..MAX_VARIABLE_CHARS.saturating_sub(setting.len())].rfind('_').unwrap_or(0));
        }
        let owner = if owner.is_empty() { "SECRET" } else { &owner };
        self.first_free(&format!("{owner}_{setting}"), |name, number| format!("{name}_{number}"))
    }

    fn first_free(&mut self, wanted: &str, numbered: impl Fn(&str, usize) -> String) -> String {
        let (key, mut name) = (wanted.to_lowercase(), wanted.to_owned());
        while self.0.contains_key(&name.to_lowercase()) {
            let number = self.0.entry(key.clone()).or_insert(1);
            *number += 1;
            name = numbered(wanted, *number);
        }
        self.reserve(&name);
        name
    }
}

/// Commands know a pipeline by its name, and `apply` matches a box with the fragment of its name. So only copies of a
/// fragment that do the same keep one name.
pub fn rename_namesakes(all: &mut [Converted]) {
    let (mut pipelines, mut fragments, mut by_logic) = (Names::default(), Names::default(), HashMap::new());
    for Converted { document, remarks, .. } in &mut *all {
        let is_fragment = document.kind == PipelineKind::Fragment;
        let name = if is_fragment { &mut fragments } else { &mut pipelines }.claim(&document.name);
        if is_fragment {
            by_logic.entry(logic(document)).or_insert_with(|| name.clone());
        }
        if name != document.name.trim() {
            remarks.push(format!("It was renamed, as another is called “{}” too.", document.name));
        }
        document.name = name;
    }
    for Converted { document, remarks, .. } in all {
        for copy in document.stages.iter_mut().filter_map(|stage| Some(&mut stage.fragment.as_mut()?.document)) {
            let name = by_logic.entry(logic(copy)).or_insert_with(|| fragments.claim(&copy.name)).clone();
            if name != copy.name.trim() {
                remarks.push(format!("Its fragment “{}” is now “{name}”, as another of that name differs.", copy.name));
            }
            copy.name = name;
        }
    }
}

fn logic(fragment: &Pipeline) -> String {
    json!(Pipeline { layout: Default::default(), ..fragment.clone() }).to_string()
}
