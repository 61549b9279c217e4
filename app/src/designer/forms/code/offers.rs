//! What the editor is offering at the caret, and the keys that work it.

use leptos::html;
use leptos::prelude::*;
use millrace_model::assist::{Assistant, Completion, OpenCall, Source, Syntax, byte_offset, utf16_offset};
use web_sys::KeyboardEvent;

use super::insert_text;
use crate::designer::columns::Describer;
use crate::designer::editor::Editor;
use crate::designer::forms::Binding;
use crate::designer::issues::rule_at;
use crate::designer::preview::Previewer;

#[derive(Clone, PartialEq)]
pub struct Offer {
    pub completions: Vec<Completion>,
    /// With Ctrl+Space. Only then may it be empty.
    pub was_asked_for: bool,
    /// What would bring field paths or columns into it, if it lacks them.
    pub remedy: Option<&'static str>,
    /// Where what it would replace starts, in UTF-16.
    pub start: usize,
}

#[derive(Clone, Copy)]
pub struct Offers {
    pub offer: RwSignal<Option<Offer>>,
    /// None until the author has shown interest. Until then, Enter and Tab do what they always do.
    pub active: RwSignal<Option<usize>>,
    /// With the caret, in UTF-16.
    pub call: RwSignal<Option<(OpenCall, usize)>>,
    /// Paths and types, kept while the input has the focus.
    fields: StoredValue<Vec<(String, String)>>,
    list_id: StoredValue<String>,
    input: NodeRef<html::Textarea>,
    syntax: Syntax,
    binding: Binding,
    editor: Editor,
    /// None outside the designer.
    previewer: Option<Previewer>,
    describer: Option<Describer>,
}

impl Offers {
    pub fn new(binding: Binding, syntax: Syntax, input: NodeRef<html::Textarea>, list_id: String) -> Self {
        Self {
            offer: RwSignal::default(),
            active: RwSignal::default(),
            call: RwSignal::default(),
            fields: StoredValue::default(),
            list_id: StoredValue::new(list_id),
            input,
            syntax,
            binding,
            editor: Editor::expect(),
            previewer: use_context(),
            describer: use_context(),
        }
    }

    pub fn list_id(self) -> String {
        self.list_id.get_value()
    }

    pub fn option_id(self, at: usize) -> String {
        format!("{}-{at}", self.list_id())
    }

    pub fn is_open(self) -> bool {
        self.count() > 0
    }

    pub fn ask<T>(self, question: impl FnOnce(Assistant) -> T) -> T {
        let (document, catalog) = (self.editor.logic.read(), self.editor.catalog.read());
        question(Assistant { syntax: self.syntax, catalog: &catalog, parameters: &document.parameters })
    }

    /// Typing opens the list, but pasting does not. `inserted` is none for a deletion.
    pub fn after_input(self, inserted: Option<&str>) {
        match (inserted.map(|text| text.chars().count()), self.was_asked_for()) {
            (Some(1), asked) => self.show(asked == Some(true) && inserted.is_some_and(continues_word)),
            (None, Some(asked)) => self.show(asked),
            _ => self.after_move(),
        }
    }

    pub fn after_move(self) {
        self.set_offer(None);
        self.find_call();
    }

    pub fn close(self) {
        if !self.offer.is_disposed() {
            self.set_offer(None);
            self.call.set(None);
            self.fields.write_value().clear();
        }
    }

    pub fn takes_key(self, event: &KeyboardEvent) -> bool {
        let (count, active) = (untrack(|| self.count()), self.active.get_untracked());
        let is_bare = !(event.ctrl_key() || event.meta_key() || event.alt_key() || event.shift_key());
        match (event.key().as_str(), active) {
            (" ", _) if event.ctrl_key() => self.show(true),
            _ if !is_bare => return false,
            ("Escape", _) if self.was_asked_for().is_some() || self.call.read_untracked().is_some() => self.close(),
            ("ArrowDown", _) if count > 0 => self.active.set(Some(active.map_or(0, |at| (at + 1) % count))),
            ("ArrowUp", _) if count > 0 => self.active.set(Some((active.unwrap_or(0) + count - 1) % count)),
            ("Enter" | "Tab", Some(at)) => drop(self.accept(at)),
            _ => return false,
        }
        true
    }

    pub fn accept(self, at: usize) -> Option<()> {
        let Completion { source, span, text, caret, .. } =
            self.offer.read_untracked().as_ref()?.completions.get(at)?.clone();
        let input = self.input.get_untracked()?;
        let units = |text: &str, bytes: usize| utf16_offset(text, bytes) as u32;
        let before = input.value();
        input.set_selection_range(units(&before, span.start), units(&before, span.end)).ok()?;
        insert_text(&text)?;
        let caret = units(&input.value(), span.start + caret);
        input.set_selection_range(caret, caret).ok()?;
        // A function that takes a path goes on to offer the paths.
        if source == Source::Function {
            self.show(false)
        } else {
            self.after_move()
        }
        Some(())
    }

    fn show(self, asked: bool) {
        let Some((text, caret)) = self.text_and_caret() else { return };
        let wants_columns = matches!(self.syntax, Syntax::Column | Syntax::Sql);
        if wants_columns {
            // A half-typed name can keep an origin from being described, so the last columns stay.
            untrack(|| self.columns()).filter(|it| !it.is_empty()).into_iter().for_each(|it| self.fields.set_value(it));
        } else if self.fields.read_value().is_empty() {
            self.fields.set_value(untrack(|| self.fields_seen()));
        }
        let fields = self.fields.read_value();
        let complete =
            |fields: &[_]| untrack(|| self.ask(|assistant| assistant.completions(&text, caret, fields, asked)));
        let completions = complete(&fields);
        let is_field = |completion: &Completion| completion.source == Source::Field;
        let any_field = || [("/".to_owned(), String::new())];
        let remedy = match asked && fields.is_empty() {
            true if wants_columns => {
                Some("Columns are offered once the back end has described the stages before this.")
            }
            true if self.syntax == Syntax::Path || complete(&any_field()).iter().any(is_field) => {
                Some("Run a preview, and the fields that it sees are offered here.")
            }
            _ => None,
        };
        let start = utf16_offset(&text, completions.first().map_or(caret, |first| first.span.start));
        let is_shown = asked || !completions.is_empty();
        self.set_offer(is_shown.then_some(Offer { completions, was_asked_for: asked, remedy, start }));
        self.find_call();
    }

    fn set_offer(self, offer: Option<Offer>) {
        let is_chosen = |offer: &Offer| offer.was_asked_for && !offer.completions.is_empty();
        self.active.set(offer.as_ref().is_some_and(is_chosen).then_some(0));
        self.offer.set(offer);
    }

    fn find_call(self) {
        self.call.set(self.text_and_caret().and_then(|(text, caret)| {
            Some((untrack(|| self.ask(|assistant| assistant.call_at(&text, caret)))?, utf16_offset(&text, caret)))
        }));
    }

    /// Those that the last preview saw enter the stage, or pass the rule's link.
    fn fields_seen(self) -> Vec<(String, String)> {
        let Some(previewer) = self.previewer else { return Vec::new() };
        let watched = || rule_at(&self.editor.logic.read(), &self.binding.place())?.on.clone();
        match self.binding.stage() {
            Some(stage) => previewer.fields_entering(&stage),
            None => watched().map(|port| previewer.fields_on(&port)).unwrap_or_default(),
        }
    }

    fn columns(self) -> Option<Vec<(String, String)>> {
        Some(self.describer?.entering(&self.binding.stage()?, self.syntax == Syntax::Sql))
    }

    fn text_and_caret(self) -> Option<(String, usize)> {
        let input = self.input.get_untracked()?;
        let text = input.value();
        let caret = byte_offset(&text, input.selection_end().ok()?? as usize);
        Some((text, caret))
    }

    fn count(self) -> usize {
        self.offer.read().as_ref().map_or(0, |offer| offer.completions.len())
    }

    /// None while there is no offer.
    fn was_asked_for(self) -> Option<bool> {
        self.offer.read_untracked().as_ref().map(|offer| offer.was_asked_for)
    }
}

/// Asking holds for one word or path.
fn continues_word(typed: &str) -> bool {
    typed.chars().all(|letter| letter.is_alphanumeric() || "_:/".contains(letter))
}
