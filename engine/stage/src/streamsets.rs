//! One StreamSets stage on its way to becoming one of ours.
//!
//! A mapping reads like a table: our setting, the names that the original has had, and Data Collector's default.
//!
//! ```
//! use millrace_stage::json;
//! use millrace_stage::streamsets::Translation;
//!
//! let original = json!({"spoolDir": "/in", "conf.batchSize": "50", "conf.order": "TIMESTAMP"});
//! let mut from = Translation::new(4, original.as_object().cloned().unwrap_or_default(), Vec::new());
//! from.under(&["conf."], |from| {
//!     from.text("directory", ["dir", "spoolDir"], "");
//!     from.number("batch_size", "batchSize", 1000);
//!     from.choice("order", "order", "NAME", &[("NAME", "by_name"), ("TIMESTAMP", "by_time")]);
//! });
//! assert_eq!(json!(from.finish().settings), json!({"directory": "/in", "batch_size": 50, "order": "by_time"}));
//! ```
//!
//! Nothing here fails. A value that makes no sense is copied as it is, so that validation reports it against the setting.

use millrace_model::expression::contains_expression;
use millrace_model::{Settings, Unsupported};

use crate::Json;

/// The original's settings, and ours as a mapping fills them in. The importer then drops those at our defaults.
#[derive(Debug, Default)]
pub struct Translation {
    stage_name: String,
    version: u32,
    original: Settings,
    lanes: Vec<String>,
    prefixes: Vec<&'static str>,
    result: Translated,
}

#[derive(Debug, Default)]
pub struct Translated {
    pub settings: Settings,
    pub unsupported: Vec<Unsupported>,
    /// The lane of each of our outputs, in order.
    pub lanes: Vec<String>,
}

/// One name of a setting, or an array of them, newest first.
pub trait Names {
    fn all(&self) -> &[&str];
}

impl Names for &str {
    fn all(&self) -> &[&str] {
        std::slice::from_ref(self)
    }
}

impl<const N: usize> Names for [&str; N] {
    fn all(&self) -> &[&str] {
        self
    }
}

/// Reading the original.
impl Translation {
    /// `original` holds the stage's settings together with those of its services. A null counts as absent.
    pub fn new(version: u32, original: Settings, lanes: Vec<String>) -> Self {
        Self { version, original, lanes, ..Self::default() }
    }

    #[must_use]
    pub fn of_stage(self, stage_name: &str) -> Self {
        Self { stage_name: stage_name.to_owned(), ..self }
    }

    /// For a mapping that takes several of StreamSets' stages.
    pub fn stage_name(&self) -> &str {
        &self.stage_name
    }

    pub fn version(&self) -> u32 {
        self.version
    }

    /// The original's output lanes, in its own order.
    pub fn lanes(&self) -> &[String] {
        &self.lanes
    }

    /// While `mapping` runs, each name is looked for after each of these prefixes, then after those of an enclosing
    /// call, and last by itself.
    pub fn under<T>(&mut self, prefixes: &[&'static str], mapping: impl FnOnce(&mut Self) -> T) -> T {
        self.prefixes.splice(..0, prefixes.iter().copied());
        let result = mapping(self);
        self.prefixes.drain(..prefixes.len());
        result
    }

    pub fn get(&self, names: impl Names) -> Option<&Json> {
        self.find(names.all()).map(|(_, value)| value)
    }

    pub fn get_text(&self, names: impl Names, default: &str) -> String {
        self.get(names).and_then(as_text).unwrap_or_else(|| default.to_owned())
    }

    pub fn get_flag(&self, names: impl Names, default: bool) -> bool {
        self.get(names).and_then(as_flag).unwrap_or(default)
    }

    /// `None` if the setting holds something else, such as an expression.
    pub fn get_number(&self, names: impl Names, default: i64) -> Option<i64> {
        self.get(names).filter(|value| !is_blank(value)).map_or(Some(default), as_number)
    }

    /// Whether the setting holds anything but blank text and blank rows.
    pub fn has(&self, names: impl Names) -> bool {
        self.get(names).is_some_and(|value| !is_blank(value))
    }

    fn find(&self, names: &[&str]) -> Option<(&String, &Json)> {
        let spellings = |name| self.prefixes.iter().chain(&[""]).map(move |prefix| format!("{prefix}{name}"));
        let mut present = names.iter().flat_map(spellings).filter_map(|name| self.original.get_key_value(&name));
        present.find(|(_, value)| !value.is_null())
    }

    /// The items of a list that are not blank. A lone value counts as a list of one.
    fn items(&self, names: impl Names) -> Vec<Json> {
        let value = self.get(names).map(|value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice));
        value.into_iter().flatten().filter(|item| !is_blank(item)).cloned().collect()
    }
}

/// Filling in ours.
impl Translation {
    pub fn set(&mut self, ours: &str, value: impl Into<Json>) {
        self.result.settings.insert(ours.to_owned(), value.into());
    }

    /// Copies text, a path or an expression. Empty text stays empty.
    pub fn text(&mut self, ours: &str, names: impl Names, default: &str) {
        let value = self.get(names).map(|value| as_text(value).map_or_else(|| value.clone(), Json::from));
        self.set(ours, value.unwrap_or_else(|| default.into()));
    }

    /// Copies a whole number, which may be written as text or as an expression.
    pub fn number(&mut self, ours: &str, names: impl Names, default: i64) {
        let value = self.get(names).filter(|value| !is_blank(value));
        let value = value.map(|value| as_number(value).map_or_else(|| value.clone(), Json::from));
        self.set(ours, value.unwrap_or_else(|| default.into()));
    }

    /// Copies a check box, which may be written as text, and tells whether it is on.
    pub fn flag(&mut self, ours: &str, names: impl Names, default: bool) -> bool {
        let value = self.fixed(names.all()).unwrap_or_else(|| default.into());
        let flag = as_flag(&value);
        self.set(ours, flag.map_or(value, Json::from));
        flag.unwrap_or(default)
    }

    /// Maps an enum through pairs of its constant and our choice, and returns the constant. `default` is a constant.
    pub fn choice(&mut self, ours: &str, names: impl Names, default: &str, pairs: &[(&str, &str)]) -> String {
        let value = self.fixed(names.all()).unwrap_or_else(|| default.into());
        let constant = as_text(&value).unwrap_or_default();
        let choice = pairs.iter().find(|(theirs, _)| *theirs == constant);
        self.set(ours, choice.map_or(value, |&(_, choice)| choice.into()));
        constant
    }

    /// Like [`Self::choice`], for an enum whose constants are our choices in capitals.
    pub fn same_choice(&mut self, ours: &str, names: impl Names, default: &str) -> String {
        let constant = self.choice(ours, names, default, &[]);
        self.set(ours, constant.to_lowercase());
        constant
    }

    /// Copies a list of texts or paths, without its blank items.
    pub fn list(&mut self, ours: &str, names: impl Names) {
        self.set(ours, self.items(names));
    }

    /// Maps each row of a table as if it were a stage. A blank row is skipped, as is one for which nothing is set.
    pub fn table(&mut self, ours: &str, names: impl Names, mut mapping: impl FnMut(&mut Self)) {
        let mut rows = Vec::new();
        for columns in self.items(names).iter().filter_map(Json::as_object) {
            let mut row = Self::new(self.version, columns.clone(), Vec::new());
            mapping(&mut row);
            row.result.unsupported.into_iter().for_each(|unsupported| self.report(unsupported));
            if !row.result.settings.is_empty() {
                rows.push(Json::Object(row.result.settings));
            }
        }
        self.set(ours, rows);
    }

    /// Says which lane each of our outputs takes, where that is not the original's order.
    pub fn reorder_lanes(&mut self, lanes: Vec<String>) {
        self.lanes = lanes;
    }

    /// Blocks the run, and keeps each of the named settings. Word `feature` alike for every pipeline.
    pub fn unsupported(&mut self, feature: &str, names: impl Names) {
        self.report(Unsupported { feature: feature.to_owned(), harmless: false, settings: self.keep(names.all()) });
    }

    /// Like [`Self::unsupported`], for what cannot change which records are written. It only warns.
    pub fn harmless(&mut self, feature: &str, names: impl Names) {
        self.report(Unsupported { feature: feature.to_owned(), harmless: true, settings: self.keep(names.all()) });
    }

    pub fn finish(self) -> Translated {
        Translated { lanes: self.lanes, ..self.result }
    }

    /// The value of a check box or an enum. Ours cannot hold an expression, so one is reported.
    fn fixed(&mut self, names: &[&str]) -> Option<Json> {
        let value = self.find(names).map(|(_, value)| value.clone()).filter(|value| !is_blank(value))?;
        if value.as_str().is_some_and(contains_expression) {
            let feature = "A parameter in a check box or a list of choices".to_owned();
            self.report(Unsupported { feature, harmless: false, settings: self.keep(names) });
            return None;
        }
        Some(value)
    }

    fn keep(&self, names: &[&str]) -> Settings {
        names.iter().filter_map(|name| self.find(&[name])).map(|(name, value)| (name.clone(), value.clone())).collect()
    }

    fn report(&mut self, unsupported: Unsupported) {
        match self.result.unsupported.iter_mut().find(|known| known.feature == unsupported.feature) {
            Some(known) => known.settings.extend(unsupported.settings),
            None => self.result.unsupported.push(unsupported),
        }
    }
}

/// Null, empty text, or a list or row of nothing else.
pub fn is_blank(value: &Json) -> bool {
    match value {
        Json::Null => true,
        Json::String(text) => text.is_empty(),
        Json::Array(items) => items.iter().all(is_blank),
        Json::Object(columns) => columns.values().all(is_blank),
        Json::Bool(_) | Json::Number(_) => false,
    }
}

/// Text, a number or a boolean as text.
pub fn as_text(value: &Json) -> Option<String> {
    match value {
        Json::String(text) => Some(text.clone()),
        Json::Number(_) | Json::Bool(_) => Some(value.to_string()),
        Json::Null | Json::Array(_) | Json::Object(_) => None,
    }
}

fn as_flag(value: &Json) -> Option<bool> {
    as_text(value)?.trim().to_lowercase().parse().ok()
}

fn as_number(value: &Json) -> Option<i64> {
    let text = as_text(value)?;
    let text = text.trim();
    text.strip_suffix(".0").unwrap_or(text).parse().ok()
}
