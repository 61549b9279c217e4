//! One rule in a list: a line that opens into its form.

use icondata_lu::{LuChevronRight, LuTrash2};
use leptos::prelude::*;
use millrace_model::assist::lies_within;
use millrace_model::{Issue, Rule};

use super::form::RuleForm;
use super::{place_of, port_name};
use crate::designer::editor::Editor;
use crate::designer::forms::IssueDot;
use crate::kit::{Icon, IconButton};

/// `open` holds the id of the rule whose form is shown.
#[component]
pub fn Entry(
    at: usize,
    open: RwSignal<Option<String>>,
    is_of_link: bool,
    before_delete: Callback<()>,
) -> impl IntoView {
    let editor = Editor::expect();
    let first = editor.logic.read_untracked().rules.get(at).cloned()?;
    let id = StoredValue::new(first.id.clone());
    // Between its deletion and the removal of this view, it stays as it was.
    let rule = Memo::new(move |before: Option<&Rule>| {
        let document = editor.logic.read();
        let own = document.rules.get(at).filter(|rule| rule.id == first.id && rule.kind == first.kind);
        own.or(before).unwrap_or(&first).clone()
    });
    let is_about = move |issue: &Issue| {
        issue.stage.is_none() && issue.field.as_deref().is_some_and(|field| lies_within(field, &place_of(at)))
    };
    Effect::new(move |_| editor.sought.read().as_ref().is_some_and(is_about).then(|| open.set(Some(id.get_value()))));
    let has_issues = Signal::derive(move || editor.blockers_of(None).iter().any(is_about));

    let is_open = Memo::new(move |_| open.read().as_ref() == Some(&*id.read_value()));
    let title = Memo::new(move |_| rule.read().title().to_owned());
    let watched = Memo::new(move |_| {
        let port = rule.get().on.filter(|_| !is_of_link)?;
        Some(format!("{}: ", port_name(&port, &editor.logic.read())))
    });
    let enable = move |event| change(editor, at, |rule| rule.enabled = event_target_checked(&event));
    let delete = move || {
        before_delete.run(());
        editor.edit(|document, _| document.rules.remove(at));
    };
    let entry = view! {
        <article class="rule" aria-label=title data-place=place_of(at)>
            <header>
                <button
                    type="button"
                    aria-expanded=move || is_open.get().to_string()
                    on:click=move |_| open.set((!is_open.get()).then(|| id.get_value()))
                >
                    <Icon icon=LuChevronRight />
                    <strong class="truncate">{title}</strong>
                    <IssueDot shown=has_issues />
                    <span class="truncate muted">{watched}<code>{move || rule.get().condition}</code></span>
                </button>
                <input
                    type="checkbox"
                    role="switch"
                    class="switch"
                    aria-label="Enabled"
                    title="Enabled"
                    disabled=editor.read_only
                    prop:checked=move || rule.read().enabled
                    on:change=enable
                />
                <IconButton icon=LuTrash2 label="Delete rule" disabled=editor.read_only on_click=delete />
            </header>
            <Show when=move || is_open.get()><RuleForm at rule is_of_link /></Show>
        </article>
    };
    Some(entry.into_any())
}

pub fn change(editor: Editor, at: usize, change: impl FnOnce(&mut Rule)) {
    editor.edit(|document, _| document.rules.get_mut(at).map(change));
}
