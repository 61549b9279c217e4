//! Ties a control to one value of the document, however deep in lists and tables it lies.

use leptos::prelude::*;
use millrace_model::assist::lies_within;
use millrace_model::{Field, Issue, Settings, Verdict, scalar_text};
use serde_json::Value;

use crate::designer::editor::Editor;

#[derive(Clone, Copy)]
pub struct Binding {
    pub value: Memo<Value>,
    store: Callback<Value>,
    /// The stage that holds the value; none for the pipeline's own settings.
    stage: StoredValue<Option<String>>,
    /// In the notation of [`Issue::field`].
    place: Signal<String>,
    /// About that stage alone. A form shares one, so a keystroke that changes no finding wakes none of its controls.
    verdict: Memo<Verdict>,
}

impl Binding {
    pub fn new(
        stage: Option<String>,
        place: impl Into<String>,
        read: impl Fn() -> Value + Send + Sync + 'static,
        store: impl Fn(Value) + Send + Sync + 'static,
    ) -> Self {
        let (editor, stage) = (Editor::expect(), StoredValue::new(stage));
        let verdict = Memo::new(move |_| {
            let (all, stage) = (editor.verdict.read(), stage.read_value());
            let own = |issues: &[Issue]| issues.iter().filter(|issue| issue.stage == *stage).cloned().collect();
            Verdict { issues: own(&all.issues), unsupported: own(&all.unsupported), warnings: own(&all.warnings) }
        });
        let (value, store) = (Memo::new(move |_| read()), Callback::new(store));
        Self { value, store, stage, place: Signal::stored(place.into()), verdict }
    }

    /// For a value whose place changes under its control, as a parameter's does with its name.
    pub fn moving_with(self, place: Memo<String>) -> Self {
        Self { place: place.into(), ..self }
    }

    /// For a value that the pipeline's own validation passes over.
    pub fn judged_by(self, verdict: Memo<Verdict>) -> Self {
        Self { verdict, ..self }
    }

    pub fn set(self, value: Value) {
        self.store.run(value);
    }

    pub fn stage(self) -> Option<String> {
        self.stage.get_value()
    }

    pub fn place(self) -> String {
        self.place.get_untracked()
    }

    pub fn text(self) -> String {
        text_of(&self.value.read())
    }

    pub fn item_count(self) -> usize {
        self.value.read().as_array().map_or(0, Vec::len)
    }

    pub fn with_members<T>(self, read: impl FnOnce(&Settings) -> T) -> T {
        read(self.value.read().as_object().unwrap_or(&Settings::new()))
    }

    pub fn edit_items(self, change: impl FnOnce(&mut Vec<Value>)) {
        let mut items = self.value.read_untracked().as_array().cloned().unwrap_or_default();
        change(&mut items);
        self.set(items.into());
    }

    pub fn edit_members(self, change: impl FnOnce(&mut Settings)) {
        let mut members = untrack(|| self.with_members(Settings::clone));
        change(&mut members);
        self.set(members.into());
    }

    /// An entry of this list, or a row of this table.
    pub fn item(self, at: usize) -> Self {
        self.part(
            self.place_of_item(at),
            move || self.value.read().get(at).cloned().unwrap_or_default(),
            move |value| {
                self.edit_items(|items| items.get_mut(at).into_iter().for_each(|item| item.clone_from(&value)))
            },
        )
    }

    /// A setting of this form, or a cell of this row.
    pub fn member(self, field: &Field, siblings: StoredValue<Vec<Field>>) -> Self {
        let (read, written) = (field.clone(), field.clone());
        self.part(
            self.place_of(&field.name),
            move || self.with_members(|members| read.value_in(members).cloned().unwrap_or_default()),
            move |value| self.edit_members(|members| written.set_among(&siblings.read_value(), members, value)),
        )
    }

    /// Another value that has the same owner.
    pub fn part(
        self,
        place: String,
        read: impl Fn() -> Value + Send + Sync + 'static,
        store: impl Fn(Value) + Send + Sync + 'static,
    ) -> Self {
        Self { value: Memo::new(move |_| read()), store: Callback::new(store), place: Signal::stored(place), ..self }
    }

    pub fn place_of(self, member: &str) -> String {
        match self.place().as_str() {
            "" => member.to_owned(),
            place => format!("{place}.{member}"),
        }
    }

    pub fn place_of_item(self, at: usize) -> String {
        format!("{}[{at}]", self.place())
    }

    /// What is wrong with this very value.
    pub fn issues(self) -> Vec<Issue> {
        self.here(self.verdict.read().blockers())
    }

    /// What is worth knowing about this very value, such as a fault in a rule that is turned off.
    pub fn warnings(self) -> Vec<Issue> {
        self.here(self.verdict.read().warnings.iter())
    }

    /// Whether anything is wrong with this member, or with something inside it.
    pub fn has_issues_in(self, member: &str) -> bool {
        let place = self.place_of(member);
        self.verdict
            .read()
            .blockers()
            .filter_map(|issue| issue.field.as_deref())
            .any(|field| lies_within(field, &place))
    }

    fn here<'a>(self, issues: impl Iterator<Item = &'a Issue>) -> Vec<Issue> {
        let place = self.place.read();
        issues.filter(|issue| issue.field.as_deref().unwrap_or_default() == *place).cloned().collect()
    }
}

/// A value of the wrong shape, which only a hand-written file can hold, shows as JSON.
pub fn text_of(value: &Value) -> String {
    scalar_text(value).unwrap_or_else(|| if value.is_null() { String::new() } else { value.to_string() })
}
