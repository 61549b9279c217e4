//! Forms made from definitions. Nothing here knows any particular stage or setting.

mod binding;
mod code;
mod connection;
mod control;
mod focus;
mod kept;
mod rows;
mod text;

pub use binding::Binding;
pub use code::{inked, insert_text};
pub use connection::connection_form;
pub use control::Control;
pub use focus::{focus, focus_place};
use icondata_lu::LuChevronRight;
pub use kept::{KeptSettings, UnknownSettings, UnsupportedEntries};
use leptos::prelude::*;
use millrace_model::{Field, Issue, Kind};
pub use text::{TextInput, TextStyle};

use super::editor::Editor;
use super::issues::wording;
use super::prose::prose;
use crate::kit::{Icon, unique_id};

/// The context of forms that cannot be edited even in a draft, such as those of a fragment's stages.
#[derive(Clone, Copy)]
pub struct Locked;

/// Whether the form that is being built can only be read.
pub fn read_only() -> Signal<bool> {
    use_context::<Locked>().map_or_else(|| Editor::expect().read_only, |Locked| Signal::stored(true))
}

/// The active ones among `fields`, of one tab if one is given, with the advanced ones folded away.
#[component]
pub fn Fields(binding: Binding, fields: Vec<Field>, #[prop(optional)] tab: Option<String>) -> impl IntoView {
    let fields = StoredValue::new(fields);
    // By their numbers, as this is worked out after each keystroke.
    let active = Memo::new(move |_| {
        let fields = fields.read_value();
        let belongs = |at: &usize| tab.as_deref().is_none_or(|tab| tab == tab_of(&fields[*at]));
        binding.with_members(|settings| {
            (0..fields.len()).filter(belongs).filter(|at| fields[*at].is_active(&fields, settings)).collect::<Vec<_>>()
        })
    });
    let those =
        move |advanced: bool| active.get().into_iter().filter(move |at| fields.read_value()[*at].advanced == advanced);
    let settings = move |advanced: bool| {
        let setting = move |at: usize| {
            let field = fields.read_value()[at].clone();
            view! { <Setting binding=binding.member(&field, fields) field /> }
        };
        view! { <For each=move || those(advanced) key=|at| *at children=setting /> }
    };
    let has_issues = move || those(true).any(|at| binding.has_issues_in(&fields.read_value()[at].name));
    view! {
        {settings(false)}
        <Show when=move || those(true).next().is_some()>
            <details class="advanced">
                <summary><Icon icon=LuChevronRight />"Advanced"<IssueDot shown=Signal::derive(has_issues) /></summary>
                <div class="advanced-settings">{settings(true)}</div>
            </details>
        </Show>
    }
    .into_any()
}

/// One labelled control, with its help and its issues.
#[component]
pub fn Setting(
    binding: Binding,
    field: Field,
    /// For text that is never evaluated, such as a name.
    #[prop(optional)]
    literal: bool,
) -> impl IntoView {
    let id = unique_id("setting");
    let shape = match &field.kind {
        Kind::Table { .. } => "table",
        Kind::List { item } if matches!(**item, Kind::FieldPath | Kind::Column) => "paths",
        Kind::List { item } if matches!(**item, Kind::Expression { .. }) => "wide",
        Kind::List { .. } => "list",
        Kind::LongText | Kind::Sql { .. } | Kind::Expression { .. } => "wide",
        Kind::Boolean => "switch",
        Kind::OutputName => "output",
        Kind::Text | Kind::Secret | Kind::Integer { .. } | Kind::Choice { .. } | Kind::FieldPath => "line",
        Kind::Connection { .. } | Kind::Column => "line",
    };
    let (label, help, required) = (field.label.clone(), field.help.clone(), field.required);
    view! {
        <div class="setting" data-shape=shape data-place=binding.place()>
            <label for=id.clone() class:required=required title=help.replace('`', "")>{label}</label>
            <div class="setting-control">
                <Control binding field id=id.clone() name=None literal />
                <Issues binding control=id.clone() />
            </div>
            <p id=format!("{id}-help") class="setting-help">{prose(&help)}</p>
        </div>
    }
    .into_any()
}

/// What is wrong with a value. It describes the `control` with this id.
#[component]
pub fn Issues(binding: Binding, #[prop(optional)] control: Option<String>) -> impl IntoView {
    let messages = Memo::new(move |_| {
        let warning = |issue: Issue| (issue.message, true);
        let blockers = binding.issues().into_iter().map(|issue| (wording(&issue), false));
        blockers.chain(binding.warnings().into_iter().map(warning)).collect::<Vec<_>>()
    });
    let line = |(message, is_warning): (String, bool)| {
        view! { <p class="setting-issue" class:warning=is_warning>{prose(&message)}</p> }
    };
    view! {
        <div id=control.map(|id| format!("{id}-issues")) class="setting-issues">
            {move || messages.get().into_iter().map(line).collect_view()}
        </div>
    }
    .into_any()
}

/// The ids of what [`Setting`] says about the control with this id.
pub fn descriptions_of(control: &str) -> String {
    format!("{control}-issues {control}-help")
}

#[component]
pub fn IssueDot(#[prop(into)] shown: Signal<bool>) -> impl IntoView {
    move || shown.get().then(|| view! { <span class="issue-dot" role="img" aria-label="has issues">"!"</span> })
}

pub fn tab_of(field: &Field) -> &str {
    field.tab.as_deref().unwrap_or("Settings")
}

/// The tabs that have an active field, in order.
pub fn active_tabs(fields: &[Field], binding: Binding) -> Vec<String> {
    let tabs: indexmap::IndexSet<_> = binding
        .with_members(|values| fields.iter().filter(|field| field.is_active(fields, values)).map(tab_of).collect());
    tabs.into_iter().map(str::to_owned).collect()
}

/// Describes one of the document's own keys, so that it gets the same control as a setting.
pub fn own_field(name: &str, label: &str, help: &str, kind: Kind) -> Field {
    Field {
        name: name.to_owned(),
        label: label.to_owned(),
        help: help.to_owned(),
        kind,
        default: None,
        example: None,
        required: false,
        advanced: false,
        address: false,
        tab: None,
        when: Vec::new(),
    }
}
