//! Ties a control to one value of the document, however deep in lists and tables it lies.

use leptos::prelude::*;
use millrace_model::{Field, Issue, Settings, scalar_text};
use serde_json::Value;

use crate::designer::editor::Editor;

#[derive(Clone, Copy)]
pub struct Binding {
    pub value: Memo<Value>,
    store: Callback<Value>,
    /// The stage that holds the value; none for the pipeline's own settings.
    stage: StoredValue<Option<String>>,
    /// In the notation of [`Issue::field`].
    place: StoredValue<String>,
    editor: Editor,
}

impl Binding {
    pub fn new(
        stage: Option<String>,
        place: impl Into<String>,
        read: impl Fn() -> Value + Send + Sync + 'static,
        store: impl Fn(Value) + Send + Sync + 'static,
    ) -> Self {
        Self {
            value: Memo::new(move |_| read()),
            store: Callback::new(store),
            stage: StoredValue::new(stage),
            place: StoredValue::new(place.into()),
            editor: Editor::expect(),
        }
    }

    pub fn set(self, value: Value) {
        self.store.run(value);
    }

    pub fn place(self) -> String {
        self.place.get_value()
    }

    pub fn text(self) -> String {
        text_of(&self.value.read())
    }

    pub fn items(self) -> Vec<Value> {
        self.value.read().as_array().cloned().unwrap_or_default()
    }

    pub fn members(self) -> Settings {
        self.value.read().as_object().cloned().unwrap_or_default()
    }

    pub fn edit_items(self, change: impl FnOnce(&mut Vec<Value>)) {
        let mut items = untrack(|| self.items());
        change(&mut items);
        self.set(items.into());
    }

    pub fn edit_members(self, change: impl FnOnce(&mut Settings)) {
        let mut members = untrack(|| self.members());
        change(&mut members);
        self.set(members.into());
    }

    /// An entry of this list, or a row of this table.
    pub fn item(self, at: usize) -> Self {
        Self::new(
            self.stage.get_value(),
            format!("{}[{at}]", self.place()),
            move || self.value.read().get(at).cloned().unwrap_or_default(),
            move |value| {
                self.edit_items(|items| items.get_mut(at).into_iter().for_each(|item| item.clone_from(&value)))
            },
        )
    }

    /// A setting of this form, or a cell of this row.
    pub fn member(self, field: &Field) -> Self {
        let (read, written) = (field.clone(), field.clone());
        Self::new(
            self.stage.get_value(),
            self.place_of(&field.name),
            move || read.value_in(&self.members()).cloned().unwrap_or_default(),
            move |value| self.edit_members(|members| written.set_in(members, value)),
        )
    }

    pub fn place_of(self, member: &str) -> String {
        match self.place().as_str() {
            "" => member.to_owned(),
            place => format!("{place}.{member}"),
        }
    }

    /// What is wrong with this very value.
    pub fn issues(self) -> Vec<Issue> {
        let mut issues = self.editor.blockers_of(self.stage.read_value().as_deref());
        issues.retain(|issue| issue.field.as_ref() == Some(&*self.place.read_value()));
        issues
    }

    /// Whether anything is wrong with this member, or with something inside it.
    pub fn has_issues_in(self, member: &str) -> bool {
        let (issues, place) = (self.editor.blockers_of(self.stage.read_value().as_deref()), self.place_of(member));
        issues.iter().filter_map(|issue| issue.field.as_deref()).any(|field| lies_within(field, &place))
    }
}

/// Whether `place` is `outer` or a part of it, as `routes[0].condition` is of `routes`.
pub fn lies_within(place: &str, outer: &str) -> bool {
    place.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
}

/// A value of the wrong shape, which only a hand-written file can hold, shows as JSON.
pub fn text_of(value: &Value) -> String {
    scalar_text(value).unwrap_or_else(|| if value.is_null() { String::new() } else { value.to_string() })
}
