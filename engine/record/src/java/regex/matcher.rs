//! Searches many texts with one expression, on one thread, without allocating or locking.

use std::sync::{Mutex, OnceLock};

use fancy_regex::Expr;
use regex_automata::util::primitives::NonMaxUsize;
use regex_automata::{Input, meta};

use super::{Error, LINE_ENDS, Regex};

/// The engine under `fancy_regex`, which lets its caller own the working memory.
#[derive(Debug, Default)]
pub(super) struct Linear {
    /// `None` for an expression that needs backtracking.
    engine: OnceLock<Option<meta::Regex>>,
    /// Left by earlier matchers, with the states that they worked out.
    spare: Mutex<Vec<meta::Cache>>,
}

impl Linear {
    fn engine(&self, translated: &str) -> Option<&meta::Regex> {
        let build = || {
            // This engine would take the possessive `a++` for `(?:a+)+`.
            let tree = Expr::parse_tree(translated).ok()?;
            let is_possessive = tree.expr.has_descendant_or_self(|part| matches!(part, Expr::AtomicGroup(_)));
            if is_possessive { None } else { meta::Regex::new(translated).ok() }
        };
        self.engine.get_or_init(build).as_ref()
    }
}

pub struct Matcher {
    regex: Regex,
    cache: Option<meta::Cache>,
    /// The start and the end of each group.
    slots: Vec<Option<NonMaxUsize>>,
}

impl Matcher {
    pub fn new(regex: &Regex) -> Matcher {
        let cache = regex.0.linear.spare.lock().ok().and_then(|mut spare| spare.pop());
        Matcher { regex: regex.clone(), cache, slots: vec![None; 2 * (regex.group_count() + 1)] }
    }

    /// Whether there is a match anywhere in the text. If so, [`Matcher::group`] tells its groups.
    pub fn find(&mut self, text: &str) -> Result<bool, Error> {
        let compiled = &self.regex.0;
        if !text.ends_with(LINE_ENDS)
            && let Some(engine) = compiled.linear.engine(compiled.usual.search.as_str())
        {
            let cache = self.cache.get_or_insert_with(|| engine.create_cache());
            self.slots.fill(None);
            return Ok(engine.search_slots_with(cache, &Input::new(text), &mut self.slots).is_some());
        }
        let Some(groups) = self.regex.find(text)? else { return Ok(false) };
        for (slots, group) in self.slots.as_chunks_mut().0.iter_mut().zip(groups) {
            *slots = group.map_or([None; 2], |group| [group.start, group.end].map(NonMaxUsize::new));
        }
        Ok(true)
    }

    /// `text` is the one that last matched.
    pub fn group<'t>(&self, number: usize, text: &'t str) -> Option<&'t str> {
        let [start, end] = *self.slots.as_chunks().0.get(number)?;
        text.get(start?.get()..end?.get())
    }
}

impl Drop for Matcher {
    fn drop(&mut self) {
        if let Ok(mut spare) = self.regex.0.linear.spare.lock() {
            spare.extend(self.cache.take());
        }
    }
}
